"""From a target to an image."""
