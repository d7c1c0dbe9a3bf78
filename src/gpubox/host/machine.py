"""A host's files, live or below a folder. It remembers what was read, so that all of it can be saved."""

import os
import posixpath
import re
import struct
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from gpubox.host.commands import Answer
from gpubox.util import files
from gpubox.util.errors import InputError

RECORD = "doctor.json"
MAX_FILE = 1 << 20
MAX_ENTRIES = 10_000
# An entry of a POSIX ACL that lets one user read and write. Source: linux include/uapi/linux/posix_acl_xattr.h.
ACL_ENTRY, ACL_USER, READ_WRITE = "<HHI", 0x02, 6


class DeviceNode(BaseModel):
    mode: int
    gid: int
    # Whether the user can open it. None where nobody has tried.
    opens: bool | None = None
    # An ACL names the user, as on a desktop. Unlike a group, that holds in any container with the user's id.
    own_acl: bool = False


class User(BaseModel):
    uid: int
    groups: list[int]


class HostRecord(BaseModel):
    """What a tree of plain files cannot hold. Whatever is absent is unknown."""

    version: Literal[1] = 1
    # The system and the processor, as `uname -sm` prints them.
    platform: str | None = None
    user: User | None = None
    env: dict[str, str] = {}
    commands: dict[str, Answer] = {}
    # Whether each program is on PATH.
    programs: dict[str, bool] = {}
    free_gb: dict[str, float] = {}
    nodes: dict[str, DeviceNode] = {}
    unreadable: list[str] = []
    # An archive may drop an empty folder, and one that is absent means "unknown".
    folders: list[str] = []


class Machine:
    """Paths are relative to the root. `~` is the user's home, so that no user name is kept."""

    def __init__(self, root: Path | None = None) -> None:
        self.root = root.resolve() if root else None
        self.is_saved = bool(self.root and (self.root / RECORD).exists())
        self.record = _load(self.root / RECORD) if self.root and self.is_saved else HostRecord()
        self._seen: dict[str, str | None] = {}

    @property
    def live(self) -> bool:
        return self.root is None

    def _locate(self, path: str) -> Path | None:
        """Returns None if the path, or a link in it, leads out of the root."""
        if posixpath.normpath(path) != path or path.startswith(("/", "..")) or "\0" in path:
            return None
        if not self.root:
            return Path(os.path.expanduser(path)) if path.startswith("~/") else Path("/", path)  # noqa: PTH111
        found = Path(os.path.realpath(self.root / _stored_as(path)))
        return found if found.is_relative_to(self.root) else None

    def read(self, path: str, keep: str = r"(?s).+", hide: str = "$^") -> str | None:
        """The parts that match `keep`, one to a line, less those that match `hide`. Only they are saved."""
        found = self._locate(path)
        if not found or not os.path.isfile(found):  # noqa: PTH113
            return None
        try:
            if path in self.record.unreadable:
                raise PermissionError
            with found.open("rb") as file:
                whole = file.read(MAX_FILE).decode(errors="replace")
        except OSError:
            self.record.unreadable = sorted({*self.record.unreadable, path})
            self._seen[path] = ""
            return None
        kept = "\n".join(match[0].strip("\n") for match in re.finditer(keep, whole, re.MULTILINE))
        self._seen[path] = (text := re.sub(hide, "", kept)) + "\n"
        return text

    def number(self, path: str) -> int | None:
        found = re.fullmatch(r"\s*(0x[0-9a-f]{1,16}|0|[1-9][0-9]{0,19})\s*", self.read(path) or "")
        return int(found[1], 0) if found else None

    def driver(self, device: str) -> str | None:
        """sysfs gives it twice, and only the file can be attached to a report."""
        line = self.read(f"{device}/uevent", r"^DRIVER=[\w-]+")
        if not line and (folder := self._locate(device)):
            with suppress(OSError):
                line = self._seen[f"{device}/uevent"] = f"DRIVER={(folder / 'driver').readlink().name}"
        return line.removeprefix("DRIVER=") if line else None

    def exists(self, path: str) -> bool | None:
        """Returns None if a saved host lacks the whole top folder, as nothing is known then."""
        found = self._locate(path)
        if found and os.path.exists(found):  # noqa: PTH110
            self._seen.setdefault(path, None if found.is_dir() else "")
            return True
        if path in self.record.folders:
            self._seen[path] = None
            return True
        top = path.partition("/")[0]
        if self.live:
            self._seen.setdefault(top, None)
        return False if found and (self.live or (top != path and self.exists(top))) else None

    def names(self, folder: str, pattern: str) -> list[str]:
        """The paths in a folder whose names match, with numbers in their numeric order."""
        try:
            listed = os.listdir(self._locate(folder) or "")[:MAX_ENTRIES]  # noqa: PTH208
        except OSError:
            return []
        matching = sorted((name for name in listed if re.fullmatch(pattern, name)), key=lambda name: (len(name), name))
        return [path for name in matching if self.exists(path := f"{folder}/{name}")]

    def node(self, path: str) -> DeviceNode | None:
        if not (found := self._locate(path)) or not self.exists(path):
            return None
        if path not in self.record.nodes:
            status = found.stat()
            access = {"opens": os.access(found, os.R_OK | os.W_OK), "own_acl": _own_acl(found)} if self.live else {}
            self.record.nodes[path] = DeviceNode(mode=status.st_mode & 0o777, gid=status.st_gid, **access)
        return self.record.nodes[path]

    def save(self, folder: Path) -> None:
        check_destination(folder)
        self.record.folders = sorted(path for path, text in self._seen.items() if text is None)
        with files.replacing(folder) as draft:
            draft.mkdir()
            for path, text in self._seen.items():
                copy = draft / _stored_as(path)
                (copy if text is None else copy.parent).mkdir(parents=True, exist_ok=True)
                if text is not None:
                    copy.write_bytes(text.encode())
            (draft / RECORD).write_text(self.record.model_dump_json(indent=2) + "\n", encoding="utf-8")


def check_root(root: Path) -> None:
    if not any((root / name).exists() for name in ("sys", "proc", "dev", "etc", RECORD)):
        raise InputError(f"{root} has no sys/, proc/, dev/ or etc/.", "Name the folder that `doctor --save` wrote.")


def check_destination(folder: Path) -> None:
    if folder.exists() and not (folder / RECORD).is_file() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists, and doctor did not write it.", "Name a new folder.")


def _stored_as(path: str) -> str:
    return re.sub(r"^~(?=/|$)", "home/user", path)


def _load(path: Path) -> HostRecord:
    try:
        with path.open("rb") as file:
            return HostRecord.model_validate_json(files.decoded(file.read(4 * MAX_FILE)))
    except ValidationError:
        raise InputError(f"{path} is damaged, over 4 MB, or from a newer gpubox.", "Save the host again.") from None


def _own_acl(node: Path) -> bool:
    with suppress(OSError):
        entries = os.getxattr(node, "system.posix_acl_access")[4:]
        return (ACL_USER, READ_WRITE, os.getuid()) in struct.iter_unpack(ACL_ENTRY, entries)
    return False
