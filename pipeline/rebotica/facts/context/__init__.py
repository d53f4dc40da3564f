"""Role, status, qualifier and relations, by a small network over the words around each mention."""
