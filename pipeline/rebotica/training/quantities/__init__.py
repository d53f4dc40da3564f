"""Builders of the parts `quantities` and `measurements`."""
