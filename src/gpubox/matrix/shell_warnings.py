"""Warnings about a recipe's shell texts, each at its line of the file."""

from collections.abc import Iterator

from gpubox.matrix.recipe_schema import RecipeContents, RecipeFile
from gpubox.matrix.shell.losses import losses
from gpubox.util.yaml_tree import Location, Node, Problem


def shell_warnings(file: RecipeFile, tree: Node) -> list[Problem]:
    found = []
    for name, check in file.checks.items():
        for number, entry in enumerate(check.run):
            later = "\n".join(check.run[number + 1 :])
            lines = _lines(tree, ("checks", name, "run", number))
            found += [Problem(lines[loss.line], str(loss)) for loss in losses(entry, later, bool(check.expect))]
        if check.server:
            lines = _lines(tree, ("checks", name, "server"))
            found += [Problem(lines[loss.line], str(loss)) for loss in losses(check.server, heard=True)]
    if file.health and not file.application().health_path:
        lines = _lines(tree, ("health",))
        # A list is one program, and has no lines.
        found += [Problem(lines[loss.line], str(loss)) for loss in losses(file.health) if lines]
    for place, contents in _all_contents(file):
        for number, step in enumerate(contents.run):
            later, lines = "\n".join(contents.run[number + 1 :]), _lines(tree, (*place, "run", number))
            found += [Problem(lines[loss.line], str(loss)) for loss in losses(step, later)]
        for number, source in enumerate(contents.sources):
            # These lines are one script.
            steps = ((*place, "sources", number, "build", step) for step in range(len(source.build)))
            lines = tuple(line for step in steps for line in _lines(tree, step))
            found += [Problem(lines[loss.line], str(loss)) for loss in losses("\n".join(source.build), heard=True)]
    return sorted(set(found))


def _all_contents(file: RecipeFile) -> Iterator[tuple[Location, RecipeContents]]:
    yield (), file
    for part, options in file.choices.items():
        yield from ((("choices", part, number), option) for number, option in enumerate(options))


def _lines(tree: Node, location: Location) -> tuple[int, ...]:
    return tree.trail(location)[-1].text_lines
