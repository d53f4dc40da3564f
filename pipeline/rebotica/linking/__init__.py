"""Stages that give a mention its code."""
