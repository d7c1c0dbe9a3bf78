"""Reading the dependency files that projects have. Every input here is made up."""

import random
from contextlib import suppress

import pytest

from gpubox.locks import requirements
from gpubox.locks.dependencies import pip_file, poetry, project
from gpubox.locks.dependencies.reading import Reading
from gpubox.model.recipe import ProjectIndex, Source, Wants
from indexes import wheel
from locking import pyproject, write
from support import mutated

WHEEL = "https://example.org/foo-1.0-py3-none-any.whl"
HASH = "ab" * 32


@pytest.fixture
def read(tmp_path):
    def first_file(tree, **settings):
        tree = {"requirements.txt": tree} if isinstance(tree, str | bytes) else tree
        return project.file_wants(write(tmp_path, tree) / next(iter(tree)), Reading(root=tmp_path, **settings))

    return first_file


def test_a_requirements_file_as_people_write_it(tmp_path):
    lines = [
        "\ufeff# a comment",
        "--extra-index-url https://download.pytorch.org/whl/cu121",
        "Torch >= 2.1  # for the model",
        "numpy==2.1.0 \\",
        "    --hash=sha256:00",
        'tomli; python_version < "3.11"',
        "-e git+ssh://git@example.org/a.git@v1#egg=a[fast]&subdirectory=lib",
        "-r more.txt",
    ]
    write(tmp_path, {"all.txt": "\r\n".join(lines), "more.txt": "einops"})
    source = Source(git="ssh://git@example.org/a.git", ref="v1", subdirectory="lib", extras=("fast",))
    expected = ["Torch>=2.1", "numpy==2.1.0", 'tomli; python_version < "3.11"', source, "einops"]
    assert pip_file.read(tmp_path / "all.txt") == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (WHEEL, Wants(packages=(f"foo @ {WHEEL}",))),
        (f"{WHEEL}; os_name == 'posix'", Wants(packages=(f'foo @ {WHEEL} ; os_name == "posix"',))),
        (
            "https://example.org/main.zip#egg=foo[a]",
            Wants(packages=("foo[a] @ https://example.org/main.zip#egg=foo[a]",)),
        ),
        ("https://example.org/main.zip", Wants(packages=("https://example.org/main.zip",))),
        ("--no-binary=opencc,six", Wants(options=("--no-binary=opencc", "--no-binary=six"))),
        ("--only-binary :all:", Wants(options=("--only-binary=:all:",))),
        ("--pre", Wants(options=("--pre",))),
        ("--prefer-binary", Wants(options=("--prefer-binary",))),
        ("--require-hashes\n--trusted-host example.org", Wants()),
        (f"a>1 --hash sha256:{HASH}", Wants(packages=("a>1",), hashes=(("a", HASH),))),
        ("-f https://example.org/links.html", Wants(find_links=("https://example.org/links.html",))),
        ("-f https://download.pytorch.org/whl/torch_stable.html\n-f ./missing", Wants()),
        ("-i https://example.org/a", Wants(indexes=(ProjectIndex("https://example.org/a", "requirements.txt:1"),))),
        (
            'foo @ git+https://example.org/a/b.git@v1 ; sys_platform == "linux"',
            Wants(sources=(Source(git="https://example.org/a/b.git", ref="v1"),)),
        ),
        ('git+https://example.org/a/b.git ; sys_platform == "darwin"', Wants()),
        ('./wheels/foo-1.0-cp312-cp312-win_amd64.whl ; os_name == "nt"', Wants()),
    ],
)
def test_each_kind_of_line(read, line, expected):
    assert read(line) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_way_to_save_it(read, encoding):
    assert read("# caf\xe9\r\nsix==1.17.0\r\n".encode(encoding)).packages == ("six==1.17.0",)


def test_paths_start_from_the_file_or_else_from_the_project(read, tmp_path):
    path = wheel(tmp_path / "wheels", "six", "1.17.0")
    lines = f"-e src/pkg\n-e .[fast]\n./wheels/{path.name}\n-c ../limits.txt\n-f wheels"
    tree = {"requirements/dev.txt": lines, "limits.txt": "a[b]<2", "setup.py": "", "src/pkg/setup.py": ""}
    assert read(tree) == Wants(
        packages=(f"six @ {path.as_uri()}",),
        sources=(Source(folder=str(tmp_path / "src/pkg")), Source(folder=str(tmp_path), extras=("fast",))),
        constraints=("a<2",),
        find_links=(str(path.parent),),
    )


def test_a_file_that_two_others_include_is_no_loop(read):
    assert read({"a.txt": "-r b.txt\n-r c.txt", "b.txt": "-r d.txt", "c.txt": "-r d.txt", "d.txt": "six"}).packages == (
        "six",
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a\n-r requirements.txt", "includes itself"),
        ("a\n--frobnicate", "requirements.txt:2: no such option: --frobnicate"),
        ("-r missing.txt", "requirements.txt:1: there is no file"),
        ("-c https://example.org/c.txt", "could change without a word"),
        ("./six-1.0-py3-none-any.whl", "there is no file"),
        ("https://example.org/six.whl", "is not a wheel's name"),
        ("a b", "is not a package"),
        ("# caf\xe9".encode("latin-1"), "not UTF-8"),
        ("a\n" * 5001, "up to 5,000 lines"),
        ("a @ https://me:SECRET@example.org/a-1-py3-none-any.whl", "a login in the address"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_requirements_file_that_cannot_be_taken(read, content, cause):
    with pytest.raises(ValueError, match=cause) as raised:
        read(content)
    assert "SECRET" not in str(raised.value)


@pytest.mark.parametrize(
    ("content", "is_export"),
    [
        ("# This file was autogenerated by uv\ntorch==2.8.0\nsix==1", True),
        ("torch==2.8.0\nnvidia-cublas-cu12==12.8.4.1", True),
        (f"torch==2.8.0 --hash=sha256:{HASH}", True),
        ("torch==2.8.0\nsix==1", False),
        ("torch==2.8.0\ntriton==3.4.0\nsix", False),
    ],
)
def test_an_export_is_told_from_a_projects_own_pins(read, content, is_export):
    assert ("torch==2.8.0" in read(content).pins) == is_export


PYPROJECT = pyproject(
    "My.App",
    "six",
    more="""requires-python = ">=3.11"
[project.optional-dependencies]
fast_io = ["orjson"]
all = ["my-app[Fast-IO]", "rich"]
[dependency-groups]
test = ["pytest"]
dev = [{include-group = "test"}, "ruff"]
loop = [{include-group = "loop"}]
""",
)


def test_extras_and_groups(read):
    tree = {"pyproject.toml": PYPROJECT}
    assert read(tree) == Wants(packages=("six",), pythons=((">=3.11", "pyproject.toml"),))
    assert set(read(tree, extras=("all",), groups=("dev",)).packages) == {"six", "orjson", "rich", "pytest", "ruff"}
    assert "has no extra 'gpu'; it has fast_io, all" in read(tree, extras=("gpu",)).notes[0]
    for group, cause in (("docs", "not among its groups"), ("loop", "includes itself")):
        with pytest.raises(ValueError, match=cause):
            read(tree, groups=(group,))


UV_LOCK = """version = 1
[[package]]
name = "app"
version = "1"
source = {virtual = "."}
[[package]]
name = "einops"
version = "0.7.0"
source = {registry = "https://example.org/simple"}
[[package]]
name = "numpy"
version = "2.2.6"
source = {registry = "https://example.org/simple"}
resolution-markers = ["python_full_version < '3.11'"]
[[package]]
name = "numpy"
version = "2.3.1"
source = {registry = "https://example.org/simple"}
resolution-markers = ["python_full_version >= '3.11' and sys_platform == 'linux'", "sys_platform == 'darwin'"]
[[package]]
name = "inhouse"
version = "3"
source = {registry = "https://example.org/team"}
[[package]]
name = "tool"
version = "1"
source = {git = "https://example.org/tool.git?subdirectory=py&rev=main#0123abc"}
"""
POETRY_LOCK = """[[package]]
name = "einops"
version = "0.7.0"
[[package]]
name = "numpy"
version = "2.2.6"
markers = "python_version < \\"3.11\\""
[[package]]
name = "numpy"
version = "2.3.1"
markers = {main = "python_version >= \\"3.11\\""}
[[package]]
name = "inhouse"
version = "3"
source = {type = "legacy", url = "https://example.org/team"}
[[package]]
name = "tool"
version = "1"
source = {type = "git", url = "https://example.org/tool.git", resolved_reference = "0123abc", subdirectory = "py"}
"""
PYLOCK = """lock-version = "1.0"
[[packages]]
name = "einops"
version = "0.7.0"
[[packages]]
name = "numpy"
version = "2.2.6"
marker = "python_version < '3.11'"
[[packages]]
name = "numpy"
version = "2.3.1"
marker = "python_version >= '3.11'"
[[packages]]
name = "pytest"
version = "8"
marker = "'dev' in dependency_groups"
[[packages]]
name = "inhouse"
version = "3"
index = "https://example.org/team"
[[packages]]
name = "tool"
vcs = {type = "git", url = "https://example.org/tool.git", commit-id = "0123abc", subdirectory = "py"}
"""
LOCKS = {"uv.lock": UV_LOCK, "poetry.lock": POETRY_LOCK, "pylock.toml": PYLOCK}


@pytest.mark.parametrize("name", LOCKS)
def test_the_pins_of_each_lock_file(read, name):
    tree = {"pyproject.toml": pyproject("app", "einops"), name: LOCKS[name]}
    assert read(tree) == Wants(
        packages=("einops",),
        pins=("einops==0.7.0", "numpy==2.3.1", "inhouse==3"),
        origins=(("tool", Source(git="https://example.org/tool.git", ref="0123abc", subdirectory="py")),),
        indexes=(ProjectIndex("https://example.org/team", name, "inhouse"),),
    )
    assert "numpy==2.2.6" in read(tree, python="3.10").pins
    assert not read(tree, pins=False).pins


def test_a_pylock_needs_no_project(read):
    assert read({"pylock.toml": PYLOCK}).packages == ("einops==0.7.0", "numpy==2.3.1", "inhouse==3", "tool")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("^1.2.3", ">=1.2.3,<2"),
        ("^0.2.3", ">=0.2.3,<0.3"),
        ("^0.0", ">=0.0,<0.1"),
        ("~1.2.3", ">=1.2.3,<1.3"),
        ("~1", ">=1,<2"),
        ("~=1.2", "~=1.2"),
        ("1.2.*", "==1.2.*"),
        (">= 1, <2", ">=1,<2"),
        ("*", ""),
    ],
)
def test_poetrys_ranges(text, expected):
    assert poetry.specifier(text) == expected


POETRY = """[tool.poetry]
name = "app"
[tool.poetry.dependencies]
python = "^3.10"
six = "^1.16"
tomli = {version = "*", python = "<3.11"}
rich = {version = "13.0", optional = true, extras = ["jupyter"]}
tool = {git = "https://example.org/tool.git", tag = "v1"}
[tool.poetry.extras]
pretty = ["rich"]
"""


def test_poetrys_tables(read):
    assert read({"pyproject.toml": POETRY}, extras=("pretty",)) == Wants(
        packages=("six<2,>=1.16", 'tomli; python_version < "3.11"', "rich[jupyter]==13.0"),
        sources=(Source(git="https://example.org/tool.git", ref="v1"),),
        pythons=((">=3.10,<4", "pyproject.toml"),),
    )


ENVIRONMENT = """name: app
channels: [pytorch]
dependencies:
  - python=3.10.4
  - pip
  - pytorch::pytorch=2.1.0=py3.10_cuda12.1
  - cudatoolkit=11.3
  - numpy=1.26
  - scipy>=1.10,<2
  - graphviz
  - pip:
      - einops==0.7.0
      - -r more.txt
"""


def test_an_environment_of_conda(read):
    found = read({"environment.yml": ENVIRONMENT, "more.txt": "six"})
    assert found.packages == ("torch==2.1.0", "numpy==1.26.*", "scipy<2,>=1.10", "einops==0.7.0", "six")
    assert (found.pins, found.pythons) == (("torch==2.1.0",), (("==3.10.*", "environment.yml"),))
    assert "not taken: graphviz." in found.notes[0]
    assert "asks for Python ==3.8.*" in read({"environment.yml": "dependencies: [python=3.8]"}).notes[0]


SETUP = """from setuptools import setup
from torch.utils.cpp_extension import CUDAExtension
NEEDS = ["einops>=0.7"]
setup(name="ext", install_requires=NEEDS, extras_require={"a": ["six"]}, ext_modules=[CUDAExtension("k", ["k.cu"])])
"""


def test_a_setup_script_that_needs_torch_is_read_and_not_run(tmp_path):
    source = project.completed(Source(folder=str(write(tmp_path, {"setup.py": SETUP})), extras=("a",)), tmp_path)
    found = project.read(source, tmp_path, "3.12")
    assert (source.gpu_compiler, found.name, found.needs_running) == (True, "ext", False)
    assert found.wants == Wants(packages=("einops>=0.7", "six"))
    write(tmp_path, {"setup.py": SETUP.replace("setup(name", "NEEDS.append('b')\nsetup(name")})
    assert "computes requirements" in project.read(source, tmp_path, "3.12").wants.notes[0]


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        ({"main.py": "", "requirements.txt": ""}, "no setup.py"),
        ({"pyproject.toml": "[tool.ruff]"}, "describes a package"),
        ({"pyproject.toml": pyproject("a"), "app/a.py": "", "nodes/b.py": ""}, "several top-level"),
        ({"pyproject.toml": "[tool.poetry]\npackage-mode = false"}, "says that it is no package"),
        ({"pyproject.toml": pyproject("a"), "a/a.py": "", "tests/b.py": "", "docs/c.py": ""}, None),
        ({"pyproject.toml": pyproject("a"), "src/a/a.py": "", "one/b.py": "", "two/c.py": ""}, None),
        (
            {"pyproject.toml": pyproject("a", more="[tool.setuptools]\npackages = ['a']"), "a/a.py": "", "b/b.py": ""},
            None,
        ),
        ({"setup.py": "", "a/a.py": "", "b/b.py": ""}, None),
    ],
)
def test_an_application_is_told_from_a_package(tmp_path, tree, cause):
    found = project.why_no_package(write(tmp_path, tree))
    assert cause in found if cause else found is None


def test_a_damaged_requirement_is_refused_or_reads_back_the_same(tmp_path):
    chance, taken = random.Random(6), 0
    samples = [
        b'a[b]>=1,<2; os_name == "posix"',
        b"a @ git+https://example.org/a.git@v1#subdirectory=b",
        WHEEL.encode(),
    ]
    for _ in range(2000):
        with suppress(ValueError):
            found = requirements.parse(mutated(chance.choice(samples), chance, b"$(`' \n-#@;[~/.").decode(), tmp_path)
            assert isinstance(found, Source) or requirements.parse(found, tmp_path) == found
            assert not set("$`\n") & set(str(found))
            taken += 1
    assert taken > 100


@pytest.mark.parametrize(
    ("name", "sample"),
    [
        (
            "requirements.txt",
            f"a[b]>=1 \\\n --hash sha256:{HASH}\n-r more.txt\n--no-binary=a\n{WHEEL}\n-e git+https://example.org/a",
        ),
        ("pyproject.toml", PYPROJECT),
        ("pyproject.toml", POETRY),
        ("environment.yml", ENVIRONMENT),
        *LOCKS.items(),
    ],
    ids=lambda value: value[:16],
)
def test_a_damaged_file_is_read_or_refused(read, name, sample):
    chance, refused = random.Random(16), 0
    for _ in range(200):
        tree = {name: mutated(sample.encode(), chance, b"\"'[]{}=\n -1a"), "more.txt": ""}
        try:
            assert isinstance(read({**tree, "pyproject.toml": tree.get("pyproject.toml", PYPROJECT)}), Wants)
        except ValueError:
            refused += 1
    assert 10 < refused < 200
