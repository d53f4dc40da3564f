"""Terminologies apart from the linkers that search them: readers, the index, its cache and code systems."""
