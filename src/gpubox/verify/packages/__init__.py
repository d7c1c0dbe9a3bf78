"""Judging the Python packages of an image, from what scripts in it have read."""
