"""The HTTP API, its store and its job records."""
