"""The brat format."""
