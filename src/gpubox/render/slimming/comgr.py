"""AMD's library that picks a card's code from a bundle, called as HIP's runtime calls it.

Sources: amd_comgr.h of comgr 2.6, 2.8 and 3.0; ROCm/clr hipamd/src/hip_fatbin.cpp and hip_code_object.cpp.
"""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_size_t, c_uint64
from pathlib import Path

EXECUTABLE, FATBIN, OBJ_BUNDLE = 0x8, 0x10, 0x14
# The number of the action, by comgr's major version. Only it reads a compressed bundle.
UNBUNDLE, UNBUNDLES_FROM = {2: 0x12, 3: 0xF}, (2, 8)


class ComgrError(Exception):
    pass


class _CodeQuery(ctypes.Structure):
    _fields_ = (("isa", c_char_p), ("size", c_size_t), ("offset", c_uint64))


class Comgr:
    def __init__(self, path: Path) -> None:
        self._library = ctypes.CDLL(str(path))
        major, minor = c_size_t(), c_size_t()
        self._library.amd_comgr_get_version(byref(major), byref(minor))
        self.version = (major.value, minor.value)

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._library, f"amd_comgr_{name}")(*arguments):
            raise ComgrError(f"comgr's {name} fails with status {status}")

    def _made(self, stack: ExitStack, making: str, ending: str, *arguments: object) -> c_uint64:
        handle = c_uint64()
        self._call(making, *arguments, byref(handle))
        stack.callback(self._call, ending, handle)
        return handle

    def _data(self, stack: ExitStack, kind: int, content: bytes) -> c_uint64:
        data = self._made(stack, "create_data", "release_data", kind)
        self._call("set_data", data, c_size_t(len(content)), content)
        return data

    def _read(self, getter: str, data: c_uint64) -> "ctypes.Array[ctypes.c_char]":
        size = c_size_t()
        self._call(getter, data, byref(size), None)
        content = ctypes.create_string_buffer(size.value)
        if size.value:
            self._call(getter, data, byref(size), content)
        return content

    def look_up(self, table: bytes, isas: Sequence[str]) -> dict[str, tuple[int, int]]:
        """The offset and the size of the code for each that has some, in a bundle that is not compressed."""
        found = {}
        with ExitStack() as stack:
            data = self._data(stack, FATBIN, table)
            # One at a time, as comgr gives an entry to only one of several.
            for isa in isas:
                query = _CodeQuery(isa.encode(), 0, 0)
                self._call("lookup_code_object", data, byref(query), c_size_t(1))
                if query.size:
                    found[isa] = query.offset, query.size
        return found

    def require_unbundling(self) -> None:
        if self.version < UNBUNDLES_FROM or self.version[0] not in UNBUNDLE:
            raise ComgrError(f"comgr {self.version[0]}.{self.version[1]} is not known to read compressed bundles")

    def unbundled(self, bundle: bytes, ids: Sequence[bytes]) -> Iterator[tuple[str, memoryview]]:
        """The name and the code for each id that has some. comgr holds the whole bundle in memory, twice."""
        with ExitStack() as stack:
            given, results = (self._made(stack, "create_data_set", "destroy_data_set") for _ in range(2))
            data = self._data(stack, OBJ_BUNDLE, bundle)
            self._call("set_data_name", data, b"bundle")
            self._call("data_set_add", given, data)
            action = self._made(stack, "create_action_info", "destroy_action_info")
            self._call("action_info_set_bundle_entry_ids", action, (c_char_p * len(ids))(*ids), c_size_t(len(ids)))
            self._call("do_action", UNBUNDLE[self.version[0]], action, given, results)
            count = c_size_t()
            self._call("action_data_count", results, EXECUTABLE, byref(count))
            for index in range(count.value):
                code = self._made(stack, "action_data_get_data", "release_data", results, EXECUTABLE, c_size_t(index))
                if len(content := self._read("get_data", code)):
                    yield self._read("get_data_name", code).value.decode(), memoryview(content)
