"""How far a compile has come, and how long the rest will take."""

import re
from dataclasses import dataclass

STEP = re.compile(r"\s*\[(\d+)/(\d+)\] (.*)")
# render/scripts/count-kernels.cmake prints it.
KERNELS = re.compile(r"\s*-- GPU sources to compile: (\d+)")
# How many ordinary steps one GPU source is worth. Ninja starts with the ordinary ones, so counting steps alone
# would promise minutes for an hour's work.
KERNEL_WEIGHT = 5
# An estimate from fewer steps is mostly chance.
LEAST_STEPS = 10


@dataclass
class Progress:
    done: int = 0
    total: int = 0
    _kernels: int = 0
    _kernels_done: int = 0
    _started: float = 0
    _latest: float = 0

    def read(self, line: str, now: float) -> bool:
        """Whether the line is a step of Ninja's. Away from a terminal, Ninja prints a step when it has ended."""
        if counted := KERNELS.match(line):
            self._kernels, self.done, self.total = int(counted[1]), 0, 0
        step = STEP.match(line)
        if not step or not 0 < int(step[1]) <= int(step[2]):
            return False
        if not self.done or int(step[1]) < self.done:
            self._started, self._kernels_done = now, 0
        self.done, self.total, self._latest = int(step[1]), int(step[2]), now
        self._kernels_done += step[3].endswith(".cu.o")
        return True

    @property
    def seconds_left(self) -> float | None:
        if self.done < LEAST_STEPS:
            return None
        steps_left = self.total - self.done
        kernels_left = min(max(self._kernels - self._kernels_done, 0), steps_left)
        behind = self.done + (KERNEL_WEIGHT - 1) * self._kernels_done
        ahead = steps_left + (KERNEL_WEIGHT - 1) * kernels_left
        return (self._latest - self._started) * ahead / behind

    def __str__(self) -> str:
        text, left = f"compiled {self.done} of {self.total}", self.seconds_left
        if left is None or self.done == self.total:
            return text
        return f"{text}, {'under a minute' if left < 60 else f'about {left / 60:.0f} min'} left"
