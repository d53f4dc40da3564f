"""A hospital's own lists of medicines."""
