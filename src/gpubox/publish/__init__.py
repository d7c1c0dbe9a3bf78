"""From a matrix to a registry that holds current images with their evidence."""
