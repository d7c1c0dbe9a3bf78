"""Locks, which fix the version and hash of each package: reading them, making them, and fetching sources."""
