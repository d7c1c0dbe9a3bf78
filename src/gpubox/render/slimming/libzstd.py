"""zstd's streams through its C library, which Debian always has. Python has them only from 3.14 on. Source: zstd.h."""

import ctypes
import weakref
from ctypes import c_char_p, c_int, c_size_t, c_ulonglong, c_void_p
from functools import cache

from gpubox.inspection.offload import BundleReader

LEVEL, WINDOW_LOG, LONG_MATCHES = 100, 101, 160
# As clang's, but with a quarter of the window, to spare memory. Long matches find what two entries have in common.
SETTINGS = {LEVEL: 3, WINDOW_LOG: 25, LONG_MATCHES: 1}
CONTINUE, END = 0, 2
OUTPUT_BYTES = 1 << 17


class LibzstdError(Exception):
    pass


class _ZstdBuffer(ctypes.Structure):
    _fields_ = (("start", c_char_p), ("size", c_size_t), ("position", c_size_t))


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL("libzstd.so.1")
    library.ZSTD_createCCtx.restype = library.ZSTD_createDCtx.restype = c_void_p
    library.ZSTD_getErrorName.restype = c_char_p
    for name in ("compressStream2", "decompressStream", "CCtx_setParameter", "CCtx_setPledgedSrcSize"):
        getattr(library, f"ZSTD_{name}").restype = c_size_t
    return library


def _checked(result: int) -> int:
    if _library().ZSTD_isError(c_size_t(result)):
        raise LibzstdError(_library().ZSTD_getErrorName(c_size_t(result)).decode())
    return result


class _ZstdStream:
    def __init__(self, kind: str) -> None:
        self._context = c_void_p(getattr(_library(), f"ZSTD_create{kind}")())
        weakref.finalize(self, getattr(_library(), f"ZSTD_free{kind}"), self._context)
        self._output = ctypes.create_string_buffer(OUTPUT_BYTES)

    def _step(self, function: str, source: _ZstdBuffer, *more: int) -> tuple[bytes, bool]:
        """The output, and whether nothing is pending."""
        output = _ZstdBuffer(ctypes.addressof(self._output), OUTPUT_BYTES, 0)
        result = getattr(_library(), function)(self._context, ctypes.byref(output), ctypes.byref(source), *more)
        return ctypes.string_at(self._output, output.position), not _checked(result)


class ZstdDecompression(_ZstdStream):
    """libzstd refuses a window of over 128 MB, which is the largest that clang asks for."""

    def __init__(self) -> None:
        super().__init__("DCtx")
        self.eof, self.unused_data = False, b""

    def decompress(self, data: bytes) -> bytes:
        source, pieces = _ZstdBuffer(data, len(data), 0), [b""]
        while not self.eof and (source.position < source.size or len(pieces[-1]) == OUTPUT_BYTES):
            piece, self.eof = self._step("ZSTD_decompressStream", source)
            pieces.append(piece)
        self.unused_data = data[source.position :]
        return b"".join(pieces)


class ZstdCompression(_ZstdStream):
    def __init__(self, size: int) -> None:
        super().__init__("CCtx")
        for name, value in SETTINGS.items():
            _checked(_library().ZSTD_CCtx_setParameter(self._context, c_int(name), c_int(value)))
        _checked(_library().ZSTD_CCtx_setPledgedSrcSize(self._context, c_ulonglong(size)))

    def compress(self, data: bytes) -> bytes:
        source, pieces = _ZstdBuffer(data, len(data), 0), []
        while source.position < source.size:
            pieces.append(self._step("ZSTD_compressStream2", source, CONTINUE)[0])
        return b"".join(pieces)

    def flush(self) -> bytes:
        pieces, done = [], False
        while not done:
            piece, done = self._step("ZSTD_compressStream2", _ZstdBuffer(b"", 0, 0), END)
            pieces.append(piece)
        return b"".join(pieces)


def bundle_reader() -> BundleReader:
    return BundleReader(ZstdDecompression, LibzstdError)
