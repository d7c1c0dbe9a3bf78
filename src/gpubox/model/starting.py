"""What the recipes of one target say about starting its image."""

from gpubox.model.application import Application, HubFiles
from gpubox.model.recipe import Recipe
from gpubox.model.target import Target


def starter(target: Target) -> Recipe | None:
    """No more than one recipe of a target says how it starts."""
    return next((recipe for recipe in target.recipes if recipe.application.says_how_to_start), None)


def application_of(target: Target) -> Application:
    recipe = starter(target)
    return recipe.application if recipe else Application()


def folder_of(recipe: Recipe | None) -> str | None:
    """Where its command and its steps start: the first of its applications that lies in no other."""
    places = [source.to for source in (recipe.sources if recipe else ()) if source.to]
    return next((place for place in places if not any(place.startswith(f"{other}/") for other in places)), None)


def models_of(target: Target | None) -> list[HubFiles]:
    recipes = target.recipes if target else ()
    return list(dict.fromkeys(model for recipe in recipes for model in recipe.application.models))
