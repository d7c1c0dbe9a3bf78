"""Advice for a host. All of it is a function of a Host and a matrix."""
