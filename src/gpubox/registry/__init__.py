"""A client for a container registry."""
