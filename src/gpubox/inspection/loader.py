"""Which file the dynamic loader would take for a library's name."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property

from gpubox.inspection.contents import Binary, Contents

DEFAULT_FOLDERS = ("/lib/x86_64-linux-gnu", "/usr/lib/x86_64-linux-gnu", "/lib64", "/usr/lib64", "/lib", "/usr/lib")


class Loader:
    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self._from_env = self._real(contents.env.get("LD_LIBRARY_PATH", "").split(":"))
        cached = re.findall(r"\0(/[^\0]*)/[^/\0]+(?=\0)", contents.texts.get("/etc/ld.so.cache", ""))
        # NVIDIA's container toolkit runs ldconfig, so a folder counts before it is in the cache.
        settings = (text for path, text in sorted(contents.texts.items()) if path.startswith("/etc/ld.so.conf"))
        listed = [folder for text in settings for folder in re.findall(r"^[ \t]*(/[^\s#]*)", text, re.MULTILINE)]
        self._of_system = self._real([*listed, *cached, *DEFAULT_FOLDERS]) if contents.is_system else []

    def _real(self, folders: Iterable[str]) -> list[str]:
        absolute = (folder for folder in dict.fromkeys(folders) if folder.startswith("/"))
        return list(dict.fromkeys(map(self.contents.resolve, absolute)))

    @cached_property
    def _by_name(self) -> dict[str, dict[str, Binary]]:
        """For each name of a file or link, the library that it is in each folder."""
        found: dict[str, dict[str, Binary]] = {}
        for path in sorted([*self.contents.binaries, *self.contents.links]):
            if ".so" in path and (binary := self.contents.binary(path)):
                found.setdefault(posixpath.basename(path), {})[posixpath.dirname(path)] = binary
        return found

    def search_path(self, library: Binary | None = None) -> list[str]:
        def own(folders: tuple[str, ...]) -> list[str]:
            origin = library.folder if library else ""
            return self._real(folder.replace("${ORIGIN}", origin).replace("$ORIGIN", origin) for folder in folders)

        first, later = (own(library.rpath), own(library.runpath)) if library else ([], [])
        return [*([] if later else first), *self._from_env, *later, *self._of_system]

    def named(self, pattern: str, folders: Iterable[str]) -> dict[str, Binary]:
        """The libraries in these folders whose names start so, by the path under which they are found."""
        wanted = set(folders)
        return {
            posixpath.join(folder, name): binary
            for name, places in self._by_name.items()
            if re.match(pattern, name)
            for folder, binary in places.items()
            if folder in wanted
        }

    def find(self, name: str, search_path: list[str], near: str) -> Binary | None:
        places = self._by_name.get(name, {})
        on_path = next((places[folder] for folder in search_path if folder in places), None)
        # torch opens some libraries by path, and later requests get those. The nearest is the likeliest.
        others = (binary for binary in places.values() if not re.search(r"/(stubs|compat)/", binary.path))
        return on_path or max(others, key=lambda one: len(posixpath.commonpath([one.path, near])), default=None)

    def load(self, roots: Iterable[Binary]) -> tuple[list[Binary], list[str]]:
        """All that these libraries bring into a process, and the names that are not found."""
        loaded = list(roots)
        paths, found = {binary.path for binary in loaded}, dict[str, Binary | None]()
        for binary in loaded:
            search_path = self.search_path(binary)
            for name in binary.needs:
                if name not in found:
                    found[name] = library = self.find(name, search_path, binary.path)
                    if library and library.path not in paths:
                        paths.add(library.path)
                        loaded.append(library)
        return loaded, [name for name, library in found.items() if not library]
