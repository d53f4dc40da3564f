"""Training the linkers."""
