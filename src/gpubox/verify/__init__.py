"""From an image to a report."""
