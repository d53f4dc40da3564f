"""Sentences, tokens, shapes, parts of speech and abbreviations."""
