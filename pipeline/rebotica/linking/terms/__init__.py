"""Linking by the likeness of a name to a terminology's terms, as release 1 and the papers do."""
