"""From a target to files: a Dockerfile with its context, and the toolbox definitions."""
