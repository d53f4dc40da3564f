"""Builds the inventory of abbreviations."""
