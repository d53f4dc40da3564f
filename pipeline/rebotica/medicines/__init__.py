"""Medicines as hospitals name them: brands, ingredients, classes and ATC codes."""
