"""The bash in a recipe: its structure (syntax), where it would lose a failure, and its pipes."""
