"""Recognizers that match lists of names."""
