"""Reading recipes, fitting them to stacks, and rendering them. No engine and no network."""

import json
import random

import jsonschema
import pytest
import yaml

from gpubox.locks import recipe_lock
from gpubox.matrix import recipe_schema
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.render.context import render
from gpubox.util.errors import InputError
from support import ROOT, gpubox, gpubox_json, mutated

MATRIX = load(ROOT / "matrix.yaml")
SHIPPED = sorted((ROOT / "recipes").glob("*.yaml"))


def one(name, matrix=MATRIX):
    [target] = select(matrix, [name])
    return target


@pytest.fixture
def own(tmp_path, matrix_file):
    """The matrix beside these recipes."""

    def write(stacks="{cpu: , cuda12.6: }", **recipes):
        (tmp_path / "recipes").mkdir(exist_ok=True)
        for name, content in recipes.items():
            text = content if isinstance(content, str) else yaml.safe_dump({"version": 1, **content})
            (tmp_path / "recipes" / f"{name}.yaml").write_text(text)
        return load(matrix_file(f"version: 1\nstacks: {stacks}"))

    return write


def rendered(name, matrix=MATRIX):
    return {name: content.decode() for name, content in render(one(name, matrix), matrix.locks).files.items()}


@pytest.mark.parametrize(
    ("asked", "name", "torch", "llama_cpp"),
    [
        ("cpu-server-finetune-server", "cpu-finetune-server", "2.13.0", "0.3.38"),
        ("cpu-instructlab", "cpu-py3.11-instructlab", "2.13.0", "0.3.6"),
        ("cuda12.6-vllm-sm90", "cuda12.6-sm90-vllm", "2.7.1", "0.3.38"),
        ("cuda13.0-sm120-vllm", "cuda13.0-sm120-vllm", "2.13.0", "0.3.38"),
        ("rocm6.2-gfx1032-py3.11-server", "rocm6.2-gfx1030-py3.11-server", "2.7.1", "0.3.36"),
        ("vulkan-server", "vulkan-server", None, "0.3.38"),
    ],
)
def test_a_name_is_canonical_and_gets_the_versions_that_its_recipes_need(asked, name, torch, llama_cpp):
    target = one(asked)
    assert (target.name, target.parts.torch, target.llama_cpp) == (name, torch, llama_cpp)
    assert one(target.tag) == target


def test_a_glob_takes_the_targets_that_the_recipes_fit():
    names = [target.name for target in select(MATRIX, ["cuda12.6-sm[67]?-vllm"])]
    assert names == ["cuda12.6-sm70-vllm", "cuda12.6-sm75-vllm"]


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("rocm6.0-gfx1100-vllm", "the recipe vllm needs the backend cuda, not rocm"),
        ("cpu-finetune-instructlab", "finetune and instructlab conflict: InstructLab needs trl"),
        ("cpu-fintune", "did you mean 'finetune'"),
        ("cpu-py3.12-instructlab", "nearest target that works is cpu-py3.11-instructlab"),
        ("cuda13.0-sm90-instructlab", "nearest target that works is cuda12.8-sm90-py3.11-instructlab"),
        ("vulkan-finetune", "vulkan has none"),
    ],
)
def test_an_impossible_target_is_exit_2_with_the_cause(target, cause):
    assert cause in gpubox("build", "--target", target, expect=2).stderr


def test_a_version_that_the_matrix_sets_is_not_moved(own):
    assert one("cpu-instructlab", own()).name == "cpu-py3.11-instructlab"
    with pytest.raises(InputError, match=r"==0\.3\.6, and cpu has 0\.3\.36, as the matrix sets `llama_cpp:`"):
        one("cpu-instructlab", own("{cpu: {llama_cpp: 0.3.36}}"))


def test_a_pinned_version_is_blamed_only_if_it_is_what_does_not_fit(own):
    matrix = own("{cpu: {torch: 2.13.0, llama_cpp: 0.3.38}}", torch_and_llama={"needs": {"backends": ["cuda"]}})
    with pytest.raises(InputError, match="needs the backend cuda") as raised:
        one("cpu-torch_and_llama", matrix)
    assert "the matrix sets" not in str(raised.value)


def test_recipes_that_set_one_thing_differently_conflict(own):
    matrix = own(a={"env": {"MODE": "1", "SAME": "1"}}, b={"env": {"MODE": "2", "SAME": "1"}})
    with pytest.raises(InputError, match=r"a and b conflict: they differ on MODE\."):
        one("cpu-a-b", matrix)


def test_a_file_with_a_hyphen_is_named(own):
    with pytest.raises(InputError, match=r"Rename .*my-app\.yaml"):
        one("cpu-my-app", own(**{"my-app": {}}))


def test_where_no_bitsandbytes_exists_the_target_says_so_and_skips_its_checks():
    [listed] = gpubox_json("targets", "--target", "rocm6.0-gfx1100-finetune")
    [notice] = listed["notices"]
    assert "without bitsandbytes" in notice and "rocm6.1-gfx1100-finetune" in notice
    [recipe] = one("rocm6.0-gfx1100-finetune").recipes
    assert [check.id for check in recipe.checks if not check.skip] == ["finetune-lora", "gpu-finetune-lora"]
    assert "transformers<5" in recipe.pip and not recipe.device_code


def test_bitsandbytes_is_built_in_amds_image_for_a_card_that_its_makers_do_not_list():
    files = rendered("rocm6.4-gfx1030-finetune")
    assert "FROM builder AS source-1" in files["Dockerfile"] and "hipblaslt-dev" in files["Dockerfile"]
    assert '-DCOMPUTE_BACKEND=hip -DBNB_ROCM_ARCH="$ARCHS"' in files["source-1/steps"]
    assert "ARCHS=gfx1030\n" in files["source-1/settings"] and "ref=0.50.2\n" in files["source-1/settings"]
    assert "libbitsandbytes_rocm64.so" in files["config/recipes.json"]
    assert "bitsandbytes" not in files["locks/recipes.txt"]
    assert "bitsandbytes==0.50.2" in rendered("rocm6.4-gfx942-finetune")["locks/recipes.txt"]


def test_recipes_share_every_step_of_their_stack():
    plain, added = (rendered(name)["Dockerfile"] for name in ("cuda12.6-sm90", "cuda12.6-sm90-vllm"))
    assert plain[plain.index("ARG BASE_IMAGE") : plain.index("\nCOPY config/profile.sh")] in added


def test_every_mistake_is_reported_with_its_line(own):
    text = """\
pipp: [a]
pip: [transformers>=4,<5]
needs: {backend: cuda, torch: new}
files: {/etc/a: absent.txt}
sources:
  - {ref: main}
checks:
  a: {expect: b}
"""
    with pytest.raises(InputError) as refusal:
        one("cpu-bad", own(bad=text))
    expected = [
        (1, "add `version: 1`"),
        (1, "did you mean 'pip'"),
        (2, "quote a requirement that has a comma"),
        (3, "'new' is not a version"),
        (3, "did you mean 'backends'"),
        (4, "absent.txt"),
        (6, "either `git`"),
        (8, "'checks.a.run' is missing"),
    ]
    for line, (number, cause) in zip(str(refusal.value).splitlines()[1:], expected, strict=True):
        assert f"bad.yaml:{number}: " in line and cause in line


@pytest.mark.parametrize("text", ["a'b", 'a"b', "$(id)", "a`id`", "a\nRUN id", "--index-url=x", "a;id"])
@pytest.mark.parametrize("key", ["pip", "apt", "leave_out", "env", "files", "git", "ref"])
def test_a_name_with_shell_syntax_is_refused(own, key, text):
    shapes = {
        "env": {"env": {text: "1"}},
        "files": {"files": {f"/{text}": "bad.yaml"}},
        "git": {"sources": [{"git": f"https://example.org/{text}"}]},
        "ref": {"sources": [{"git": "https://example.org/a", "ref": text}]},
    }
    with pytest.raises(InputError, match=r"bad\.yaml:\d+: "):
        one("cpu-bad", own(bad=shapes.get(key, {key: [text]})))


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ({"env": {"A": "one\nRUN id"}}, "not one line"),
        ({"env": {"HSA_OVERRIDE_GFX_VERSION": "11.0.0"}}, "one host only"),
        ({"env": {"PATH": "/opt"}}, "the image's own"),
        ({"pip": "git+https://me:hunter2@example.org/a.git"}, "credential helper"),
        ({"sources": [{"git": "https://hunter2@example.org/a.git"}]}, "credential helper"),
        ({"checks": {"a": {"run": "true", "part": "b"}}}, "not among the `choices`"),
        ({"version": 2}, "newer gpubox"),
        ({"excuse": {"cv2": None}}, "excuse.cv2: give the reason"),
        ({"excuse": {"cv2": " "}}, "excuse.cv2: give the reason"),
        ({"excuse": {"cv2>=4": "why"}}, "not a module's or a package's name"),
        ({"excuse": ["cv2"]}, "excuse: expected lines of `key: value`"),
    ],
)
def test_other_refusals(own, recipe, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        one("cpu-bad", own(bad=recipe))
    assert "hunter2" not in str(refusal.value)


def test_a_folder_comes_without_its_secrets_and_environments(own, tmp_path):
    for name in ("setup.py", "app/a.py", ".env", ".git/config", "env/pyvenv.cfg", "recipes/locks/a.yaml"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    files = rendered("cpu-app", own(app={"pip": ".."}))
    tree = {name.removeprefix("source-1/tree/") for name in files if name.startswith("source-1/tree/")}
    assert tree == {"setup.py", "app/a.py"}
    assert not any(str(tmp_path) in content for content in files.values())


def test_an_edit_to_a_check_changes_the_image_and_a_comment_does_not(own, tmp_path):
    def digest(text):
        matrix = own(a=f"version: 1\nchecks: {{b: {{run: {text}}}}}")
        return render(one("cpu-a", matrix), matrix.locks).digest

    assert digest("ls") == digest("ls # hello\n") != digest("id")


def test_excuses_reach_the_images_record_and_leave_the_lock_valid(own):
    def record_and_request(**more):
        matrix = own(a={"pip": "einops", **more})
        [record] = json.loads(rendered("cpu-a", matrix)["config/recipes.json"])["recipes"]
        return record, recipe_lock.request(one("cpu-a", matrix), matrix.locks)

    plain, request = record_and_request()
    assert list(plain) == ["name", "device_code", "without", "checks"]
    options = [{"when": {"backends": "cuda"}, "excuse": {"b": "not taken"}}, {"excuse": {"c.d": "taken"}}]
    excused, same = record_and_request(excuse={"opencv-python": "no screen"}, choices={"part": options})
    assert excused == {**plain, "excuse": {"opencv-python": "no screen", "c.d": "taken"}}
    assert request and same == request
    assert record_and_request(leave_out="torch")[0] == {**plain, "leave_out": ["torch"]}


def test_a_damaged_recipe_renders_or_is_refused(own, tmp_path):
    own()
    (tmp_path / "recipes" / "checks").symlink_to(ROOT / "recipes" / "checks")
    chance, refused = random.Random(6), 0
    for _ in range(150):
        (tmp_path / "recipes" / "a.yaml").write_bytes(
            mutated(chance.choice(SHIPPED).read_bytes(), chance, b"{}[]:-*a0 \n")
        )
        try:
            assert "Dockerfile" in rendered("cuda12.6-sm90-a", own())
        except InputError:
            refused += 1
    assert 20 < refused < 150


def test_the_schema_is_current_and_accepts_gpuboxs_own_recipes():
    text = (ROOT / "docs" / "recipe.schema.json").read_text()
    assert text.strip() == recipe_schema.json_schema(), (
        "run: python -m gpubox.matrix.recipe_schema > docs/recipe.schema.json"
    )
    for path in [*SHIPPED, ROOT / "src/gpubox/data/init/recipes/example.yaml"]:
        jsonschema.validate(yaml.safe_load(path.read_text()), json.loads(text))


def test_init_overwrites_nothing(tmp_path):
    gpubox("init", "--dry", cwd=tmp_path)
    assert not list(tmp_path.iterdir())
    gpubox("init", cwd=tmp_path)
    assert [one["name"] for one in gpubox_json("targets", "--target", "release", cwd=tmp_path)] == ["cpu-example"]
    (tmp_path / "matrix.yaml").write_text("mine")
    assert "Kept matrix.yaml" in gpubox("init", "--ci", "github", cwd=tmp_path).stdout
    assert "gpubox ci --target" in (tmp_path / ".github/workflows/images.yml").read_text()
    assert (tmp_path / "matrix.yaml").read_text() == "mine"
