"""A patient's record, reduced from the stored rows of their notes. Nothing here reads a note's text."""
