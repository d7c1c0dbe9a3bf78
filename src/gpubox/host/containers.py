"""What to ask the engines and the box tools. It imports nothing heavy, so that `doctor` can ask first."""

from gpubox.host import commands, wanted_engine

# Each prints the version, the runtime, the cgroup driver, words for what kind it is, and the store.
ENGINES = {
    "podman": "{{.Version.Version}}|{{.Host.OCIRuntime.Name}}|{{.Host.CgroupManager}}"
    "|{{if .Host.Security.Rootless}}rootless{{end}} {{.Store.GraphDriverName}}|{{.Store.GraphRoot}}",
    "docker": "{{.ServerVersion}}|{{.DefaultRuntime}}|{{.CgroupDriver}}"
    "|{{.SecurityOptions}} {{.Driver}} {{.OperatingSystem}}|{{.DockerRootDir}}",
}
TOOLS = ("toolbox", "distrobox")


def questions(engine: str) -> commands.Questions:
    """If the user has named an engine, the other is not asked."""
    wanted = wanted_engine(engine)
    asked = {name: [name, "info", f"--format={form}"] for name, form in ENGINES.items() if wanted in (None, name)}
    return asked | {tool: [tool, "--version"] for tool in TOOLS}
