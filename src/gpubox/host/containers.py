"""What to ask the engines and the box tools. It imports nothing heavy, so that `doctor` can ask first."""

from gpubox.host import commands, wanted_engine

# Each prints the version, the runtime, the cgroup driver, words for what kind it is, and the store.
ENGINES = {
    "podman": "{{.Version.Version}}|{{.Host.OCIRuntime.Name}}|{{.Host.CgroupManager}}"
    "|{{if .Host.Security.Rootless}}rootless{{end}} {{.Store.GraphDriverName}}|{{.Store.GraphRoot}}",
    "docker": "{{.ServerVersion}}|{{.DefaultRuntime}}|{{.CgroupDriver}}"
    "|{{.SecurityOptions}} {{.Driver}} {{.OperatingSystem}}|{{.DockerRootDir}}",
}
# Longer names have recipes in them, so they are not doctor's choice, and may name a user's project.
IMAGE = r"^localhost/gpubox:([a-z0-9_.]+(?:-[a-z0-9_.]+)?(?:-py3\.[0-9]+)?)$"
TOOLS = ("toolbox", "distrobox")


def questions(engine: str) -> commands.Questions:
    """If the user has named an engine, the other is not asked."""
    wanted = wanted_engine(engine)
    asked = {name: [name, "info", f"--format={form}"] for name, form in ENGINES.items() if wanted in (None, name)}
    return asked | {tool: [tool, "--version"] for tool in TOOLS}


def image_questions(engine: str) -> commands.Questions:
    wanted = wanted_engine(engine)
    flags = ["--filter=reference=localhost/gpubox", "--format={{.Repository}}:{{.Tag}}"]
    return {listing(name): [name, "images", *flags] for name in ENGINES if wanted in (None, name)}


def listing(engine: str) -> str:
    return f"{engine} images"
