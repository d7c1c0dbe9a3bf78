"""When a stored lock still holds, and when it is refused. The pins are made up."""

import codecs
from dataclasses import replace

import pytest

from gpubox.locks import recipe_lock
from gpubox.locks.recipe_lock import RecipeLock
from gpubox.locks.store import ImageLock, Lock, Locks
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.model.target import Environment
from gpubox.util.errors import InputError

PINS = [f"{name}==1.0 --hash=sha256:{'a' * 64}" for name in ("one", "two")]
ASKED = Environment(name="made-up", python="3.12", pip=("one", "two"))
LOCKS = [
    Lock(version=1, request=ASKED, pip=PINS),
    RecipeLock(version=1, request={"stack": "0"}, pip=PINS),
    ImageLock(version=1, digests=dict.fromkeys(("one", "two"), f"sha256:{'a' * 64}")),
]


@pytest.mark.parametrize("lock", LOCKS, ids=lambda lock: type(lock).__name__)
def test_a_lock_that_is_cut_anywhere_is_refused(tmp_path, lock):
    locks = Locks(tmp_path)
    whole = (path := locks.write("made-up", lock)).read_bytes()
    for length in range(len(whole.rstrip())):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="Restore it"):
            list(locks.stored("made-up", type(lock)))


@pytest.mark.parametrize(
    "saved",
    [
        lambda whole: whole.replace(b"\n", b"\r\n"),
        lambda whole: codecs.BOM_UTF8 + whole,
        lambda whole: whole.rstrip(),
        lambda whole: whole + b"\n# reviewed\n\n",
    ],
)
def test_a_whole_lock_opens_however_an_editor_saved_it(tmp_path, saved):
    path = (locks := Locks(tmp_path)).save(LOCKS[0])
    path.write_bytes(saved(path.read_bytes()))
    assert locks.find(ASKED) == LOCKS[0]


def test_a_stacks_lock_holds_in_any_order_but_not_for_other_packages(tmp_path):
    (locks := Locks(tmp_path)).save(LOCKS[0])
    assert locks.find(replace(ASKED, pip=("two", "one"))) == LOCKS[0]
    assert locks.find(replace(ASKED, pip=("two",))) is None


PROJECT = {
    "own.yaml": "version: 1\npip: [idna, six]\nrequirements: [list.txt]\n"
    "sources: [{folder: app, extras: [a, b], requirements: requirements.txt}]\n",
    "list.txt": "attrs\ntoml\n",
    "app/pyproject.toml": '[project]\nname = "app"\nversion = "1"\n',
    "app/requirements.txt": "rich\ntyper\n",
}


@pytest.mark.parametrize(
    ("name", "old", "reordered", "changed"),
    [
        ("own.yaml", "idna, six", "six, idna", "six, idna<3"),
        ("own.yaml", "a, b", "b, a", "b, c"),
        ("list.txt", "attrs\ntoml\n", "toml\nattrs\n", "toml\n"),
        ("app/requirements.txt", "rich\ntyper\n", "typer\r\nrich", "typer\nrich==13\n"),
    ],
)
def test_a_recipes_lock_holds_in_any_order_but_not_for_other_packages(
    tmp_path, matrix_file, name, old, reordered, changed
):
    def with_text(text):
        for file, content in (PROJECT | {name: PROJECT[name].replace(old, text)}).items():
            (path := tmp_path / "recipes" / file).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode())
        matrix = load(matrix_file("version: 1\nstacks: {cpu: }"))
        return select(matrix, ["cpu-own"])[0], matrix.locks

    target, locks = with_text(old)
    locks.write(recipe_lock.name(target), lock := RecipeLock(version=1, request=recipe_lock.request(target, locks)))
    assert recipe_lock.find(*with_text(reordered)) == lock
    assert recipe_lock.find(*with_text(changed)) is None
