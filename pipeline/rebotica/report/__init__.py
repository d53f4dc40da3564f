"""A run as a web page, to read or to review."""
