"""Building the medicines part, and training material for the recognizer from its names."""
