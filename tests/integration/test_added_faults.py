"""The `cpu` image with one fault that a Dockerfile has added. `verify` must name each, with no check of the user's.

The packages are small stand-ins. The quick tests put many faults into one image, and the long ones give each its own.
"""

import uuid
from dataclasses import dataclass, field

import pytest

from gpubox.model.target import PREFIX
from packaged import SITE, calling, installed, loads, needing
from stand_ins import below, write
from support import details, run

# torch's own, with other arguments than any release has.
TORCH_SYMBOL = "_ZN3c106detail14torchCheckFailEPKcS2_jRKSs"


@dataclass
class Fault:
    # The checks that fail, each with words that name the fault.
    fails: dict
    # Given the parts, the files to add.
    files: object = lambda parts: {}
    lines: list = field(default_factory=list)
    # It hides other faults, or takes other checks with it.
    alone: bool = False


def newer_glibc(parts):
    (versions := parts.new("versions")).write_text("GLIBC_2.99 { global: newer; };")
    libm = parts.library("libm.so.6", f"-Wl,--version-script={versions}", defines="newer")
    return calling(parts, "libnew.so", "newer", libm)


FAULTS = {
    "an import of something undeclared": Fault(
        {
            "package-imports": "undeclared 1.0: `import undeclared` fails with "
            "ModuleNotFoundError: No module named 'gone'"
        },
        lambda p: installed("undeclared", "import gone"),
    ),
    "an import that crashes": Fault(
        {"package-imports": "`import crashes` fails with a crash (Segmentation fault)"},
        lambda p: installed("crashes", "import ctypes; ctypes.string_at(0)"),
    ),
    "an import that ends the process with 0": Fault(
        {"package-imports": "`import quits` fails with the end of the process"},
        lambda p: installed("quits", "import os; os._exit(0)"),
    ),
    "a module copied in by hand": Fault(
        {"package-imports": "`import by_hand` fails with SyntaxError"},
        lambda p: {f"{SITE}/by_hand.py": b"print 'old'"},
    ),
    "a package in a namespace": Fault(
        {"package-imports": "`import company.tool` fails with NameError"},
        lambda p: installed("company_tool", files={"company/tool/__init__.py": b"oops"}),
    ),
    "OpenCV's missing libGL": Fault(
        {
            "package-imports": "No such file or directory (Debian has it in libgl1)",
            "package-libraries": "viewer 1.0: libview.so needs libGL.so.1 (Debian has it in libgl1)",
        },
        lambda p: installed("viewer", loads("libview.so"), libraries=[needing(p, "libview.so", "libGL.so.1")]),
    ),
    "a library that is loaded on first use": Fault(
        {"package-libraries": "lazy 1.0: libsound.so needs libsndfile.so.1 (Debian has it in libsndfile1)"},
        lambda p: installed("lazy", libraries=[needing(p, "libsound.so", "libsndfile.so.1")]),
    ),
    "a part of torch that is loaded on first use": Fault(
        {"libraries": "libtorch_cuda_linalg.so needs libcusolver.so.12"},
        lambda p: below(f"{SITE}/torch/lib", [needing(p, "libtorch_cuda_linalg.so", "libcusolver.so.12")]),
    ),
    "a library from a newer system": Fault(
        {"package-libraries": "newer 1.0: libnew.so needs GLIBC_2.99"},
        lambda p: installed("newer", libraries=[newer_glibc(p)]),
    ),
    "a library that is cut short": Fault(
        {"package-libraries": "cut 1.0: libcut.so cannot be read"},
        lambda p: installed("cut", files={"cut/libcut.so": p.library("libcut.so").read_bytes()[:5000]}),
    ),
    "a library that is a pointer of Git LFS": Fault(
        {"package-libraries": "pointer 1.0: libbig.so cannot be read"},
        lambda p: installed("pointer", files={"pointer/libbig.so": b"version https://git-lfs.github.com/spec/v1\n"}),
    ),
    "an extension for another torch": Fault(
        {"package-builds": "kernels 1.0 is built for another torch than 2.13.0: _C.so has the undefined symbol"},
        lambda p: installed("kernels", libraries=[calling(p, "_C.so", TORCH_SYMBOL, p.library("libc10.so"))]),
    ),
    "a wheel for CUDA": Fault(
        {"package-builds": "audio 1.0 is built for CUDA: libaudio.so needs libcudart.so.13"},
        lambda p: installed("audio", libraries=[needing(p, "libaudio.so", "libcudart.so.13")]),
    ),
    "a wheel whose version names another torch": Fault(
        {"package-builds": "attention 2.8+torch2.4 is built for another torch than 2.13.0"},
        lambda p: installed("attention", version="2.8+torch2.4"),
    ),
    "a package installed with --no-deps": Fault(
        {"package-requirements": "bare requires einops>=0.7, which is not installed"},
        lambda p: installed("bare", requires=["einops>=0.7", "colorama; os_name == 'nt'", "pytest; extra == 'test'"]),
    ),
    "a package that needs an older numpy": Fault(
        {"package-requirements": "dated requires numpy<2, and the image has 2."},
        lambda p: installed("dated", requires=["numpy<2"]),
    ),
    "libraries that .dockerignore has kept out": Fault(
        {"package-files": f"ignored 1.0 lacks {SITE}/ignored/_fast.so"},
        lambda p: installed("ignored", gone=["ignored/_fast.so"]),
    ),
    "an environment copied from another Python": Fault(
        {"package-files": "older 1.0 is built for another Python than 3.12"},
        lambda p: installed("older", libraries=[p.library("_fast.cpython-310-x86_64-linux-gnu.so")]),
    ),
    "an environment that was moved": Fault(
        {"package-files": "the command moved starts with /build/venv/bin/python, which is not there"},
        lambda p: (
            installed("moved", gone=["../../../bin/moved"]) | {f"{PREFIX}/bin/moved": b"#!/build/venv/bin/python\n"}
        ),
    ),
    "an editable install without its source": Fault(
        {"package-files": "project 1.0 lacks /src/project"},
        lambda p: installed("project", files={"__editable__.project-1.0.pth": b"/src/project\n"}),
    ),
    "a package installed with umask 077": Fault(
        {"package-files": f"lacks {SITE}/secret/__init__.py, or this user cannot read it"},
        lambda p: installed("secret"),
        [f"RUN chmod 700 {SITE}/secret"],
    ),
    "no CA certificates": Fault({"certificates": "cannot use HTTPS"}, lines=["RUN rm -r /etc/ssl/certs"]),
    "a CA bundle that only the build had": Fault(
        {"certificates": "REQUESTS_CA_BUNDLE is /run/secrets/ca"},
        lines=["ENV REQUESTS_CA_BUNDLE=/run/secrets/ca"],
        alone=True,
    ),
    "workers that cannot share memory": Fault(
        {"data-loader": "a DataLoader with workers fails"},
        lines=[f"RUN echo 'torch.UntypedStorage._new_shared_fd_cpu = None' >> {SITE}/torch/__init__.py"],
    ),
    "a Python without lzma": Fault(
        {"standard-library": "Python has no lzma", "torchvision": "_lzma"},
        lines=[f"RUN rm {PREFIX}/lib/python3.12/lib-dynload/_lzma*"],
        alone=True,
    ),
    "a preloaded library that is not there": Fault(
        {"standard-library": "libjemalloc.so.2"}, lines=["ENV LD_PRELOAD=/usr/lib/libjemalloc.so.2"]
    ),
    "a TMPDIR that only the cluster has": Fault(
        {"writable-folders": "TMPDIR is /scratch"}, lines=["ENV TMPDIR=/scratch"]
    ),
    "a cache that the image's user cannot write": Fault(
        {"writable-folders": "HF_HOME is /srv/models, where user 1234 cannot write"},
        lines=["ENV HF_HOME=/srv/models", "USER 1234"],
        alone=True,
    ),
    "a home that the image's user cannot write": Fault(
        {"writable-folders": "HOME is /srv/app, where user 1234 cannot keep caches"},
        lines=["ENV HOME=/srv/app", "USER 1234"],
        alone=True,
    ),
    "a start-up hook that fails": Fault(
        {"standard-library": "Error in sitecustomize"},
        lambda p: {"/app/sitecustomize.py": b"import tracer"},
        ["ENV PYTHONPATH=/app"],
        alone=True,
    ),
    "no name server is asked": Fault(
        {"processes": "has no `dns` among its `hosts`"}, lines=["RUN echo 'hosts: files' > /etc/nsswitch.conf"]
    ),
    "a locale that is not installed": Fault({"text-encoding": "LC_ALL=en_US.UTF-8"}, lines=["ENV LC_ALL=en_US.UTF-8"]),
    "a curl without its library": Fault(
        {"processes": "curl does not start"}, lines=["RUN rm /usr/lib/x86_64-linux-gnu/libcurl.so.4*"]
    ),
}


@pytest.fixture
def verify(podman, cpu_image, tmp_path):
    tags = []

    def build_and_verify(files, lines, *flags, expect):
        context = write(tmp_path / uuid.uuid4().hex / "root", {"/opt/gpubox/stand-in": b"", **files}).parent
        # COPY sets the modes of folders that exist, and users must still be able to pip install.
        run("chmod", "-R", "a+rwX", context)
        (context / "Dockerfile").write_text("\n".join([f"FROM {cpu_image['image']}", "COPY root /", *lines]))
        tags.append(f"localhost/gpubox-test:{context.name[:8]}")
        podman.cli("build", "--layers=false", "--network=none", "--format=docker", "--tag", tags[-1], context)
        return podman.gpubox_json("verify", "--image", tags[-1], "--contents-only", *flags, expect=expect)[0]

    yield build_and_verify
    podman.cli("rmi", "--ignore", "--no-prune", *tags, check=False)


def assert_named(verify, parts, faults):
    files = {path: content for fault in faults for path, content in fault.files(parts).items()}
    failed = details(verify(files, [line for fault in faults for line in fault.lines], expect=1), "failed")
    assert failed.keys() == {check for fault in faults for check in fault.fails}, failed
    for fault in faults:
        for check, words in fault.fails.items():
            assert words in failed[check]


def test_many_faults_in_one_image_are_each_named(verify, parts):
    assert_named(verify, parts, [fault for fault in FAULTS.values() if not fault.alone])


@pytest.mark.long
@pytest.mark.parametrize("name", FAULTS)
def test_the_one_fault_is_named_and_nothing_else_fails(verify, parts, name):
    assert_named(verify, parts, [FAULTS[name]])


def test_what_is_no_fault_passes_and_is_reported(verify, parts):
    core = parts.library("libcore.so")
    files = {
        **installed("monitor", loads("libmon.so"), libraries=[needing(parts, "libmon.so", "libcuda.so.1")]),
        **installed("threads", libraries=[core, needing(parts, "tbbpool.so", "libtbb.so.99")]),
        **installed("talks", "print('{\"module\": 1}'); import sys; assert not sys.argv[1:]"),
        **installed("excusable", "raise RuntimeError('no licence')"),
        **installed(
            "nested",
            files={
                "nested.pth": f"import sys; sys.path.append('{SITE}/holder/inner')".encode(),
                "holder/inner/dsl/__init__.py": b"assert __name__ == 'dsl'",
            },
        ),
        **below(f"{SITE}/torch/lib", [needing(parts, "libgfortran.so.5", "libquadmath.so.99")]),
        **below(SITE, {"tests/__init__.py": b"import pytest"}),
    }
    lines = ["RUN useradd --create-home app", "USER app", 'ENTRYPOINT ["python", "-m", "app"]']
    report = verify(files, lines, "--excuse", "excusable=it needs a licence file", expect=0)
    passed, skipped = details(report, "passed"), details(report, "skipped")
    assert report["level"] == "inspected"
    assert "monitor needs a GPU's driver" in skipped["driver-imports"]
    assert "threads has an optional plug-in, tbbpool.so for libtbb.so.99" in passed["package-libraries"]
    assert "libgfortran.so.5, which torch does not load, lacks libquadmath.so.99" in passed["libraries"]
    assert "no licence, which is excused: it needs a licence file" in skipped["excused"]
    assert "entrypoint" in skipped["toolbx-contract"]
    assert "no toolbox" in report["notices"][0]
    assert report["not_for_release"]
