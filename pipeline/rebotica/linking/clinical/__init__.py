"""Codes for diseases, symptoms and procedures, whose names are phrases that vary word by word."""
