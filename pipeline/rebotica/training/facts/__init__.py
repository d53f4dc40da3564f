"""Building the part that reads facts."""
