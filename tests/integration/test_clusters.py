"""SIF files and jobs, with real Apptainer. LSF and GPUs are stand-ins; Slurm, in the long tests, is real."""

import json
import os
import pty
import shlex
import shutil
import signal
import subprocess
import uuid
from pathlib import Path

import pytest

import clusters
from accounts import account, build_wheel, install
from clusters import AWKWARD, program
from gpubox.backends import GPU_BACKENDS
from gpubox.engines import sif
from gpubox.verify.assets.model import model
from gpubox.verify.report import Report, store
from services import daemon, need, wait_until
from support import details, gpubox, gpubox_json, made_up_report, run

SHOW_TEXT = f"printf '%s|' {shlex.quote(AWKWARD)} \"$PWD\" >seen; cat /mnt/file >>seen"


@pytest.fixture(scope="module")
def apptainer():

    with clusters.apptainer() as folder:
        yield folder


@pytest.fixture(scope="module")
def env(apptainer):
    # Root in a container lacks a capability that Apptainer otherwise asks for.
    return {"PATH": f"{os.environ['PATH']}:{apptainer}", "APPTAINER_USERNS": str(os.geteuid() == 0)}


@pytest.fixture(scope="module")
def small(podman, base_archive, env):
    """Debian's image, exported as the target `small` on the strength of a made-up report."""
    name, base = f"small{uuid.uuid4().hex[:8]}", base_archive[1]
    with clusters.public_folder() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(folder / "state"))
        (folder / "matrix.yaml").write_text(f"version: 1\nstacks: {{{name}: {{from: cpu}}}}")
        podman.cli("tag", base, f"localhost/gpubox:{name}")
        try:
            export = ["export", "--target", name, "--fast", "--out", "a b%.sif"]
            assert "no report" in podman.gpubox(*export, env=env, cwd=folder, expect=1).stderr
            store(made_up_report(("cpu", "failed"), target=name, image_id=podman.image_id(base)))
            assert "does not pass" in podman.gpubox(*export, env=env, cwd=folder, expect=1).stderr
            store(made_up_report(("cpu", "passed"), target=name, image_id=podman.image_id(base)))
            podman.gpubox(*export, env=env, cwd=folder)
        finally:
            podman.cli("untag", base, f"localhost/gpubox:{name}")
        patch.undo()
        yield folder / "a b%.sif"


def awkward_folders(parent):
    """To submit from, and to bind."""
    work, data = parent / f"work {AWKWARD}", parent / f"data {AWKWARD}"
    for folder in (work, data):
        folder.mkdir()
    (data / "file").write_text("bound")
    return work, data


def check_text_arrived(work, parent):
    assert (work / "seen").read_text() == f"{AWKWARD}|{work}|bound"
    assert not list(parent.rglob("evaluated"))


def test_an_export_names_its_image_and_has_its_report(podman, base_archive, small, env):
    report = Report.model_validate_json(small.with_suffix(".report.json").read_bytes())
    assert sif.read(small).origin.image_id == report.image_id == podman.image_id(base_archive[1])
    assert {path.name for path in small.parent.iterdir()} == {"matrix.yaml", "state", small.name, "a b%.report.json"}
    assert run("apptainer", "inspect", small, env=env).stdout


def test_verify_fails_a_sif_with_no_python_and_needs_no_engine(small, apptainer, tmp_path):
    program(tmp_path / "bin", "env", 'exec /usr/bin/env "$@"')
    arguments = ["--image", small, "--target=cpu", "--contents-only", "--report", tmp_path / "report.json"]
    env = {"PATH": f"{tmp_path}/bin:{apptainer}", "APPTAINER_TMPDIR": str(tmp_path / "scratch")}
    [report] = gpubox_json("verify", *arguments, env=env, expect=1)
    assert "python" in details(report, "failed")["python-version"]
    assert "glibc 2." in details(report, "passed")["no-executable-stack"]
    assert Report.model_validate_json((tmp_path / "report.json").read_bytes()).level == "none"
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.long
def test_a_failed_export_leaves_nothing(podman, base_archive, matrix_file, tmp_path, cleanup):
    name, base = f"small{uuid.uuid4().hex[:8]}", base_archive[1]
    podman.cli("tag", base, f"localhost/gpubox:{name}")
    cleanup.callback(podman.cli, "untag", base, f"localhost/gpubox:{name}")
    store(made_up_report(("cpu", "passed"), target=name, image_id=podman.image_id(base)))
    program(tmp_path / "bin", "apptainer", 'echo half >"$4"; echo "FATAL: no space left on device"; exit 255')
    arguments = ["--target", name, "--matrix", matrix_file(f"version: 1\nstacks: {{{name}: {{from: cpu}}}}")]
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    assert "disk is full" in podman.gpubox("export", *arguments, "--out", tmp_path / "out", env=env, expect=3).stderr
    assert not list((tmp_path / "out").iterdir())


class TestLsf:
    @pytest.fixture
    def lsf(self, env, tmp_path):
        clusters.stand_in_lsf(tmp_path / "lsf")
        return {"env": env | {"PATH": f"{tmp_path}/lsf:{env['PATH']}"}, "cwd": tmp_path}

    @pytest.fixture
    def submit(self, small):
        return ["submit", "--scheduler=lsf", "--image", small]

    def test_a_chain_with_a_failure(self, submit, lsf, tmp_path):
        resources = ["--cpus=2", "--memory=1G", "--time=5", "--queue=gpu", "--account=lab", "--exclusive"]
        first = gpubox(*submit, *resources, "--logs=logs", "--command=echo first", **lsf)
        assert first.stdout == f"1131 {tmp_path}/logs/gpubox-1131.out\n"
        gpubox(*submit, "--after=1131", "--command=exit 7", "--wait", expect=7, **lsf)
        third = gpubox_json(*submit, "--after=1132", "--command=true", "--wait", expect=1, **lsf)
        assert (third["state"], third["exit_code"]) == ("cancelled", None)
        # After an hour LSF forgets a job, and its log speaks for it.
        (tmp_path / "lsf/jobs.json").unlink()
        states = [(job["id"], job["state"], job["exit_code"]) for job in gpubox_json("jobs", **lsf)]
        assert states == [("1131", "done", 0), ("1132", "failed", 7), ("1133", "cancelled", None)]
        assert "first\n" in gpubox("jobs", "--log=1131", **lsf).stdout
        assert "did not succeed" in gpubox(*submit, "--after=1132", "--command=true", expect=1, **lsf).stderr
        assert "no log" in gpubox("jobs", "--log=1133", expect=3, **lsf).stderr
        gpubox(*submit, "--after=1131", "--command=true", "--wait", **lsf)

    def test_rejections(self, submit, lsf, tmp_path):
        submit += ["--command=true"]
        assert "nope: No such queue" in gpubox_json(*submit, "--queue=nope", expect=2, **lsf)["error"]
        assert "No matching job" in gpubox(*submit, "--after=5", expect=2, **lsf).stderr
        assert "LSF rejected the job" in gpubox(*submit, "--interactive", "--queue=nope", expect=2, **lsf).stderr
        (tmp_path / "lsf/down").touch()
        assert "LSF does not answer" in gpubox(*submit, expect=3, **lsf).stderr
        assert gpubox_json("jobs", **lsf) == []

    @pytest.mark.parametrize("way", ["--wait", "--interactive"])
    def test_text_arrives_unchanged(self, submit, lsf, tmp_path, way):
        work, data = awkward_folders(tmp_path)
        gpubox(
            *submit,
            way,
            *([f"--logs={tmp_path}"] if way == "--wait" else []),
            "--bind",
            f"{data}:/mnt:ro",
            "--command",
            SHOW_TEXT,
            env=lsf["env"],
            cwd=work,
        )
        check_text_arrived(work, tmp_path)
        assert not list(work.glob("*.sh"))


class TestGpuJob:
    """The script of --dry, run by hand. nvidia-smi and check-gpus are stand-ins."""

    @pytest.fixture
    def job(self, small, env, tmp_path):
        # Of four cards, 1 works and 3 does not. The busy one alternates between two readings.
        readings = 'echo "1, 100, 4000"; echo "1, 60, 9000"; echo "3, 0, 1"'
        smi = f'case $* in -L) ;; *--id=1,3) {readings}; touch {tmp_path}/sampled ;; *) echo "0, 99, 1" ;; esac'
        program(tmp_path / "host", "nvidia-smi", smi)
        (tmp_path / "image").mkdir()
        (tmp_path / "scratch").mkdir()

        def start(command, *flags, path=f"{tmp_path}/host:{env['PATH']}"):
            flags = ["--gpus=2", f"--bind={tmp_path}/image:/usr/local/bin", "--command", command, *flags]
            text = gpubox("submit", "--dry", "--image", small, *flags, cwd=tmp_path).stdout
            masks = {"CUDA_VISIBLE_DEVICES": "1,3", "APPTAINERENV_CUDA_VISIBLE_DEVICES": "0"}
            return subprocess.Popen(
                [shutil.which("bash"), "-c", text],
                env={**os.environ, **env, **masks, "PATH": path, "TMPDIR": f"{tmp_path}/scratch"},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                start_new_session=True,
            )

        yield start
        assert not list((tmp_path / "scratch").iterdir())

    def test_it_checks_keeps_the_mask_and_accounts_for_each_gpu(self, job, tmp_path):
        program(tmp_path / "image", "check-gpus", 'echo "checked $* of $CUDA_VISIBLE_DEVICES"')
        process = job('until [ -e sampled ]; do sleep 0.1; done; echo "worked on $CUDA_VISIBLE_DEVICES"; exit 5')
        lines = [line.split(" (samples")[0] for line in process.communicate()[0].splitlines()]
        assert process.returncode == 5
        assert lines[-6:] == [
            "checked --expect 2 of 1,3",
            "worked on 1,3",
            "gpubox: GPU 1: mean use 80%, peak memory 9000 MiB",
            "gpubox: GPU 3: mean use 0%, peak memory 1 MiB",
            "gpubox: warning: GPU 3 stood idle.",
            "gpubox: the job ended with exit code 5",
        ]

    def test_a_job_that_is_ended_still_accounts(self, job, tmp_path):
        process = job("touch started; sleep 600", "--no-check")
        wait_until(lambda: (tmp_path / "started").exists() and (tmp_path / "sampled").exists())
        os.killpg(process.pid, signal.SIGTERM)
        assert "GPU 3 stood idle" in process.communicate()[0]
        assert process.returncode == 143

    def test_it_stops_before_the_work(self, job, tmp_path):
        def end(process):
            return process.communicate()[0].splitlines()[-2], process.returncode

        assert end(job("touch worked")) == (
            "gpubox: the image has no check-gpus. Build it again, or submit with --no-check.",
            3,
        )
        program(tmp_path / "image", "check-gpus", "exit 1")
        said, code = end(job("touch worked"))
        assert "not every GPU" in said and code == 1
        for name in ("mktemp", "rm"):
            (tmp_path / "host" / name).symlink_to(shutil.which(name))
        said, code = end(job("touch worked", path=f"{tmp_path}/host"))
        assert "no apptainer on PATH" in said and code == 3
        assert not (tmp_path / "worked").exists()

    def test_amds_cards_are_read_from_a_made_up_sysfs(self, tmp_path):
        # The first is a CPU's, and the last is out of the alphabet's order.
        minors = {0: 0, 1: 128, 2: 129, 10: 130}
        tree = {f"kfd/kfd/topology/nodes/{n}/properties": f"drm_render_minor {m}\n" for n, m in minors.items()}
        for minor in (128, 129, 130):
            tree[f"drm/renderD{minor}/device/gpu_busy_percent"] = f"{minor - 100}\n"
            tree[f"drm/renderD{minor}/device/mem_info_vram_used"] = f"{minor << 20}\n"
        for name, text in tree.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        sample = "sample() {\n" + GPU_BACKENDS["rocm"].sampler.replace("/sys/class", str(tmp_path)) + "\n}; sample"
        assert run("bash", "-c", sample, env={"ROCR_VISIBLE_DEVICES": "0,2"}).stdout == "0, 28, 128\n2, 30, 130\n"


@pytest.mark.long
def test_the_rendered_definition_builds(podman, base_archive, env, short_dir, tmp_path, cleanup):
    gpubox("render", "--target=rocm6.2-gfx1032", "--out", tmp_path)
    text = (tmp_path / "rocm6.2-gfx1032/apptainer.def").read_text()
    (tmp_path / "a.def").write_text(text.replace("localhost/gpubox:rocm6.2-gfx1032", base_archive[1]))
    socket = short_dir / "for-apptainer.sock"
    service = ["podman", "system", "service", "--time=0", f"unix://{socket}"]
    cleanup.enter_context(daemon(service, tmp_path / "log", socket.exists))
    build = ["apptainer", "build", "--disable-cache", f"--docker-host=unix://{socket}", "a.sif", "a.def"]
    run(*build, env=env, cwd=tmp_path)
    [report] = gpubox_json(
        "verify", "--image=a.sif", "--target=cpu", "--contents-only", env=env, cwd=tmp_path, expect=1
    )
    assert "HSA_OVERRIDE_GFX_VERSION=10.3.0" in details(report, "failed")["no-baked-in-variable"]
    assert (report["image_id"], report["report"]) == (None, None)


@pytest.fixture(scope="module")
def user(apptainer, tmp_path_factory):
    model()
    with account("models") as user, clusters.slurm() as slurm:
        user.program = install(build_wheel(tmp_path_factory.mktemp("dist")), user.home / "venv", "/usr/bin/python3")
        user.env |= {**slurm, "PATH": f"/usr/bin:/bin:{apptainer}", "GPUBOX_CIFAR10": "", "TMPDIR": "/var/tmp"}
        yield user


@pytest.mark.long
class TestSlurm:
    """As a user with no privileges, whose gpubox is installed from the wheel."""

    @pytest.fixture
    def call(self, user):
        def as_user(*arguments, expect=0, **options):
            done = user(user.program, *arguments, check=False, **options)
            logs = [log.read_text()[-2000:] for log in user.home.glob("*.out")]
            assert done.returncode == expect, "\n".join([done.stdout, done.stderr, *logs])
            return json.loads(done.stdout) if "--json" in arguments else done

        return as_user

    @pytest.fixture
    def submit(self, call, small):
        return lambda *arguments, **options: call("submit", "--image", small, *arguments, **options)

    def test_a_verify_job_of_the_cpu_image(self, podman, cpu_image, env, user, call):
        need("a copy of CIFAR-10 in GPUBOX_CIFAR10", works=bool(os.environ.get("GPUBOX_CIFAR10")))
        shutil.copytree(os.environ["GPUBOX_CIFAR10"], user.home / "cifar, 10")
        podman.gpubox("verify", "--target=cpu", "--contents-only")
        podman.gpubox("export", "--target=cpu", "--fast", "--out", user.home, env=env)
        job = call("submit", "--image=cpu.sif", "--cpus=2", "--cifar10=cifar, 10", "--wait", "--json")
        report = json.loads(Path(job["report"]).read_text())
        assert (report["target"], report["level"], report["image_id"]) == ("cpu", "cpu", cpu_image["image_id"])
        assert details(report, "skipped").keys() == {"toolbx-contract", "distrobox-contract"}

        # With the real check-gpus, on a node that has no GPU.
        gpu_job = ["--image=cpu.sif", "--target=cuda12.6-sm90", "--gpus=1", "--command=touch worked"]
        done = user("bash", "-c", call("submit", "--dry", *gpu_job).stdout, check=False)
        assert "finds no GPU" in done.stderr and done.returncode == 1
        assert not (user.home / "worked").exists()

    def test_a_chain_runs_in_order(self, submit, call, user):
        first = submit("--command=until [ -e go ]; do sleep 0.1; done; id -un >>order", "--json")["id"]
        second = submit("--after", first, "--command=echo second >>order", "--json")["id"]

        def states():
            return {job["id"]: job["state"] for job in call("jobs", "--json")}

        wait_until(lambda: states()[first] == "running")
        # The node has a CPU free for it.
        assert states()[second] == "pending"
        (user.home / "go").touch()
        wait_until(lambda: states()[second] == "done")
        assert (user.home / "order").read_text() == f"{user.name}\nsecond\n"

    def test_a_failure_cancels_what_waits_for_it(self, submit, call, user):
        first = submit("--command=until [ -e fail ]; do sleep 0.1; done; echo sorry; exit 7", "--json")["id"]
        second = submit("--after", first, "--command=touch ran", "--json")["id"]
        (user.home / "fail").touch()
        assert submit("--after", second, "--command=touch ran", "--wait", "--json", expect=1)["state"] == "cancelled"
        assert "did not succeed" in submit("--after", first, "--interactive", expect=1).stderr
        ends = {job["id"]: (job["state"], job["exit_code"]) for job in call("jobs", "--json")}
        assert (ends[first], ends[second]) == (("failed", 7), ("cancelled", None))
        assert "sorry" in call("jobs", "--log", first).stdout
        assert not (user.home / "ran").exists()

    def test_wait_returns_the_jobs_code_and_the_options_arrive(self, submit, user):
        flags = [
            "--cpus=2",
            "--memory=1G",
            "--time=90",
            "--exclusive",
            "--queue=main",
            "--scheduler-arg=--comment 'a #b'",
        ]
        job = submit(*flags, "--command=exit 42", "--wait", "--json", env={"SBATCH_PARTITION": "other"}, expect=42)
        shown = user("scontrol", "show", "job", job["id"]).stdout
        for part in ("CPUs/Task=2", "MinMemoryNode=1G", "TimeLimit=01:30:00", "OverSubscribe=NO", "Comment=a #b"):
            assert part in shown

    def test_a_kept_script_needs_no_gpubox(self, submit, user):
        text = submit("--dry", "--time=7", "--scheduler-arg=--comment 'a #b'", "--command=echo kept").stdout
        job = user("sbatch", "--parsable", "--wait", input=text).stdout.strip()
        assert "kept\n" in (user.home / f"gpubox-{job}.out").read_text()
        shown = user("scontrol", "show", "job", job).stdout
        assert "TimeLimit=00:07:00" in shown and "Comment=a #b" in shown

    @pytest.mark.parametrize("way", ["--wait", "--interactive"])
    def test_text_arrives_unchanged(self, submit, user, way):
        (parent := user.home / way.strip("-")).mkdir()
        work, data = awkward_folders(parent)
        logs = [f"--logs={parent}"] if way == "--wait" else []
        submit(way, *logs, "--bind", f"{data}:/mnt:ro", "--command", SHOW_TEXT, cwd=work)
        check_text_arrived(work, parent)

    def test_the_log_is_where_submit_says_or_the_folder_is_refused(self, submit, user):
        (work := user.home / "a b 'c' \"d\" $HOME\né").mkdir()
        assert "hello" in Path(submit("--command=echo hello", "--wait", "--json", cwd=work)["log"]).read_text()
        (work := user.home / "%j").mkdir()
        assert "--logs" in submit("--command=true", cwd=work, expect=2).stderr

    def test_an_interactive_shell_has_the_terminal(self, small, user):
        ours, theirs = pty.openpty()
        command = [*user.become(), user.program, "submit", "--image", small, "--interactive"]
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        with subprocess.Popen(command, env=user.env, cwd=user.home, **streams) as process:
            os.close(theirs)
            seen = b""
            while b"Apptainer> " not in seen:
                seen += os.read(ours, 4096)
            os.write(ours, b"[ -t 0 ] && exit 6\n")
        os.close(ours)
        assert process.returncode == 6

    def test_ctrl_c_leaves_the_job_running(self, small, user):
        command = [*user.become(), user.program, "submit", "--image", small, "--command=sleep 600", "--wait"]
        pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen(command, env=user.env, cwd=user.home, text=True, **pipes) as process:
            job = process.stdout.readline().split()[0]
            wait_until(lambda: "RUNNING" in user("scontrol", "show", "job", job).stdout)
            process.send_signal(signal.SIGINT)
            assert f"scancel {job}" in process.communicate()[1]
        assert process.returncode == 130
        assert "RUNNING" in user("scontrol", "show", "job", job).stdout
        user("scancel", job)

    def test_rejections(self, submit, user):
        for way in ("--wait", "--interactive"):
            assert "Slurm rejected the job" in submit(way, "--queue=nope", "--command=true", expect=2).stderr
        assert "knows no job 99999" in submit("--after=99999", "--command=true", expect=2).stderr
        assert "gres" in submit("--gpus=1", "--command=true", expect=2).stderr
        # The same cluster, on a port where nothing listens.
        text = Path(user.env["SLURM_CONF"]).read_text() + f"SlurmctldPort={clusters.free_port()}\nMessageTimeout=1\n"
        (down := user.home / "down.conf").write_text(text)
        assert "does not answer" in submit("--command=true", env={"SLURM_CONF": str(down)}, expect=3).stderr
