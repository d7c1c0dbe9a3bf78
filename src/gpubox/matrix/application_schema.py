"""The keys of a recipe that say how its application is started."""

from gpubox.matrix.recipe_values import Shell
from gpubox.model.application import Application
from gpubox.util.validation import Section


class ApplicationKeys(Section):
    command: Shell | None = None
    """The shell line that starts the application."""

    def application(self) -> Application:
        return Application(command=self.command)
