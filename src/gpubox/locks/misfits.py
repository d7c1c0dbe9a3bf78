"""When recipes do not fit a target: finding the torch, the Python or the stack that they do fit."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from gpubox import backends
from gpubox.backends import BACKENDS, Backend
from gpubox.locks import bound, requirements
from gpubox.locks.gathering import left_out
from gpubox.locks.solver import Pin, Solver
from gpubox.model.recipe import Wants
from gpubox.model.target import DEFAULT_PYTHON, NO_LLAMA, PYTHONS, Stack, Target, target_name
from gpubox.util.errors import FailedError, InputError

REMEDY = (
    "Loosen that requirement, ask for another version of the stack's own with `needs:`, "
    "or have the recipe ignore it with `leave_out:`."
)
# Each trial is a run of the solver.
MAX_TRIALS = 8


@dataclass(frozen=True, kw_only=True)
class Amendment:
    """Keys of a recipe that make it fit."""

    needs: Mapping[str, str] = field(default_factory=dict)
    leave_out: tuple[str, ...] = ()
    # Packages with no build for the target's torch. Naming one lets each target move by itself.
    bound: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.needs or self.leave_out)

    def __str__(self) -> str:
        needs = ", ".join(f"{key}: {json.dumps(value)}" for key, value in self.needs.items())
        lines = [needs and f"`needs: {{{needs}}}`", self.leave_out and f"`leave_out: [{', '.join(self.leave_out)}]`"]
        return " and ".join(map(str, filter(None, lines)))


class UnfitError(InputError):
    def __init__(self, message: str, remedy: str, amendment: Amendment | None = None) -> None:
        super().__init__(message, remedy)
        self.amendment = amendment or Amendment()


def takes_python(wants: Wants, python: str) -> str | None:
    """Why not, if the projects do not."""
    for versions, where in wants.pythons:
        with suppress(InvalidSpecifier):
            if not any(f"{python}.{patch}" in SpecifierSet(versions) for patch in (99, *range(1, 30))):
                return f"{where} asks for Python {versions}"
    return None


def other_pythons(target: Target, wants: Wants) -> list[str]:
    """The nearest to the default first, and of two the older, as projects lag behind."""
    order = sorted(PYTHONS, key=lambda python: abs(PYTHONS.index(python) - PYTHONS.index(DEFAULT_PYTHON)))
    return [python for python in order if python != target.python and not takes_python(wants, python)]


def python_refusal(target: Target, wants: Wants) -> UnfitError | None:
    if not (cause := takes_python(wants, target.python)):
        return None
    message = f"{cause}, and {target.name} has {target.python}."
    if not (pythons := other_pythons(target, wants)):
        return UnfitError(message, f"Images have Python {PYTHONS[0]} to {PYTHONS[-1]}, so change that in the project.")
    amendment = Amendment(needs={"python": pythons[0]})
    return UnfitError(message, f"Add {amendment} to the recipe.", amendment)


@dataclass
class Search:
    solver: Solver

    @property
    def _target(self) -> Target:
        return self.solver.target

    def refusal(self, message: str, lacking: Sequence[str] = ()) -> UnfitError:
        """`lacking` has the packages with no build for the target. With none, the solver found no solution."""
        if amendment := self._other_llama():
            return UnfitError(message, f"Add {amendment} to the recipe.", amendment)
        loose = self._try(self._target, any_torch=True)
        if loose is None:
            return self._with_other_python(message)
        own, others = self._candidates(lacking, self._target.python)
        here, elsewhere = self._first(own), self._first(others)
        for python in other_pythons(self._target, self.solver.wants)[:2]:
            here = here or self._first(self._candidates(lacking, python)[0])
        advice, amendment = [], Amendment()
        if here:
            moved = {"python": here.python} if here.python != self._target.python else {}
            amendment = Amendment(needs={**moved, **self._needs(here)}, bound=() if moved else tuple(lacking))
            advice.append(f"Add {amendment} to the recipe, and {self._target.stack} takes that torch.")
        if elsewhere and not (here and self._needs(elsewhere)):
            needs = Amendment(needs=self._needs(elsewhere))
            advice.append(
                f"The target {elsewhere.name} has what it needs" + (f", with {needs} in the recipe." if needs else ".")
            )
        if lacking:
            advice.append(f"If the project works without, add `leave_out: [{', '.join(lacking)}]` to the recipe.")
        elif not advice:
            return self._with_nearest_patch(message, loose, own, others)
        return UnfitError(message, " ".join(advice), amendment)

    def _other_llama(self) -> Amendment:
        wants = self.solver.wants
        for line in (line for line in wants.packages if requirements.name_of(line) == "llama-cpp-python"):
            asked = requirements.named(line)
            if (
                asked
                and line not in wants.pins
                and self._target.llama_cpp not in asked.specifier
                and (version := requirements.exact_version(asked))
            ):
                return Amendment(needs={"llama_cpp": bound.without_local(version)})
        return Amendment()

    def _with_other_python(self, message: str) -> UnfitError:
        for python in other_pythons(self._target, self.solver.wants)[:2]:
            if self._try(replace(self._target, python=python), any_torch=True) is not None:
                amendment = Amendment(needs={"python": python})
                return UnfitError(message, f"It fits another Python: add {amendment} to the recipe.", amendment)
        if "torch" in bound.lacking(self.solver.wants, left_out(self._target), self._target):
            lead = "It pins another torch, and no stack was found that has all that it needs."
            return UnfitError(message, f"{lead} To try this one, add `leave_out: [torch, torchvision]` to the recipe.")
        stale = " If a lock file of the project is stale, `pins: false` in its source ignores it."
        return UnfitError(message, REMEDY + (stale if self.solver.wants.pins else ""))

    def _with_nearest_patch(
        self, message: str, loose: Sequence[Pin], own: Sequence[Target], others: Sequence[Target]
    ) -> UnfitError:
        """Stacks have only the last patch release of each torch, which differs from the others by its fixes."""
        torch = next((str(pin.version) for pin in loose if pin.name == "torch"), "")
        series = torch.rpartition(".")[0] + "."
        nearest = next(
            (one for one in (self._target, *own, *others) if torch and str(one.parts.torch).startswith(series)), None
        )
        if not nearest or nearest.parts.torch == torch:
            lead = (
                f"It asks for torch {torch}, and no stack in gpubox can give it that. " if torch and not nearest else ""
            )
            return UnfitError(message, lead + REMEDY)
        amendment = Amendment(needs={"torch": str(nearest.parts.torch)}, leave_out=("torch", "torchvision"))
        lead = f"No stack has torch {torch}. To take {nearest.parts.torch} in its place, add {amendment} to the recipe"
        if nearest in others:
            return UnfitError(message, f"{lead}, and build {nearest.name}.")
        return UnfitError(message, f"{lead}.", amendment)

    def _try(self, target: Target, any_torch: bool = False) -> list[Pin] | None:
        old = self.solver
        trial = Solver(
            target=target,
            wants=old.wants,
            uv=replace(old.uv, python=target.python, index=None),
            provided=old.provided,
            index_options=old.index_options,
            is_trial=True,
            any_torch=any_torch,
        )
        with suppress(FailedError):
            pins = trial.solve()
            return pins if any_torch or not any(map(trial.lacks_a_build, pins)) else None
        return None

    def _first(self, candidates: Sequence[Target]) -> Target | None:
        possible = (one for one in candidates if not bound.lacking(self.solver.wants, left_out(one), one))
        return next((one for one in islice(possible, MAX_TRIALS) if self._try(one) is not None), None)

    def _needs(self, other: Target) -> dict[str, str]:
        backend = BACKENDS[other.backend]
        usual = backend.torch_builds(backend.default_stack(other.stack))
        is_usual = next((one.torch for one in usual if other.python in one.pythons), None) == other.parts.torch
        return {} if is_usual and not _is_same_stack(other, self._target) else {"torch": str(other.parts.torch)}

    def _candidates(self, lacking: Sequence[str], python: str) -> tuple[list[Target], list[Target]]:
        """The target with each other torch of its stack, and then other stacks, the nearest first."""
        target = self._target
        found = [one for one in _every_stack(target, python) if all(bound.row_for(name, one) for name in lacking)]
        present = (target.parts.torch, target.python)
        own = [one for one in found if _is_same_stack(one, target) and (one.parts.torch, one.python) != present]

        def remoteness(one: Target) -> tuple[object, ...]:
            backend = -1 if one.backend == target.backend else list(BACKENDS).index(one.backend)
            # For another kind of hardware, the newest stack comes first.
            near = target.stack if backend < 0 else BACKENDS[one.backend].stacks()[-1]
            return backend, bool(self._needs(one)), bool(one.index), backends.distance(one.stack, near)

        return own, sorted((one for one in found if not _is_same_stack(one, target)), key=remoteness)


def _every_stack(target: Target, python: str) -> Iterator[Target]:
    """The target's recipes on each built-in stack, with each of its torches."""
    names = sorted([*(recipe.name for recipe in target.recipes), *([] if target.has_llama else [NO_LLAMA])])
    for origin, backend in backends.builtin_stacks().items():
        for stack in _with_each_torch(backend, origin, python):
            archs = target.archs if backend.name == target.backend else _common_card(backend, stack)
            if set(archs) <= set(backend.archs(stack)):
                card = "all" if archs[1:] else next(iter(archs), None)
                name = target_name(origin, card, python, names)
                found = backend.target(stack, card, archs, python)
                yield replace(found, name=name, recipes=target.recipes, llama_cpp=target.llama_cpp)


def _is_same_stack(first: Target, second: Target) -> bool:
    return (first.backend, first.parts.toolkit) == (second.backend, second.parts.toolkit)


def _with_each_torch(backend: Backend, origin: str, python: str) -> Iterator[Stack]:
    usual = backend.default_stack(origin)
    releases = dict.fromkeys(build.torch for build in backend.known_torch(usual) if python in build.pythons)
    return (replace(usual, torch=release) for release in releases)


def _common_card(backend: Backend, stack: Stack) -> tuple[str, ...]:
    """As an example for another kind of hardware: the newest of the cards that most of its stacks have."""
    counts = Counter(arch for origin in backend.stacks() for arch in backend.archs(backend.default_stack(origin)))
    return tuple(sorted(backend.archs(stack), key=counts.__getitem__)[-1:])
