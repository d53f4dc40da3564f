"""Training the linkers of substances."""
