"""Abbreviations: what a note defines, the inventory of senses, and the scorer that chooses one."""
