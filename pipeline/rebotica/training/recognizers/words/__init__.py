"""Training the recognizers that tag one word at a time."""
