"""Plumbing that knows nothing of GPUs: errors, files, the console, processes, the network and YAML."""
