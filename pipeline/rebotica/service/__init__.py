"""The local HTTP service."""
