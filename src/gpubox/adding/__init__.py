"""From a project to its recipe: looking at the project, writing the recipe, and amending that until it locks."""
