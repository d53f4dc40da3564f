"""Stages that find mentions."""
