"""The values that all layers share, and the compatibility facts in data/."""
