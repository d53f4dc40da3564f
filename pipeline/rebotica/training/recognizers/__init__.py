"""Training the recognizers."""
