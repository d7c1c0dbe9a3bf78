"""Recipes: their format (schema), finding them (cookbook), fitting them to a stack, locking, and their files."""
