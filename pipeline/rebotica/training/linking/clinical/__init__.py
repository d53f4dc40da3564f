"""Training the linkers of diseases, symptoms and procedures."""
