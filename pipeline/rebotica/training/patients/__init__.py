"""Builds the part that a patient's record needs."""
