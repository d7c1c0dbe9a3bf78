"""The chat model: a GGUF file that the user names, or the default one, converted once."""

import shutil
import struct
from pathlib import Path

import filelock

from gpubox.model import facts
from gpubox.util import console, files, paths
from gpubox.util.errors import FailedError, InputError, MissingError, is_disk_full

GGUF_STRING = 8


def model(named: str | None = None) -> Path:
    if named:
        path = paths.expanded(named)
        if not path.is_file():
            raise InputError(f"There is no model file {path}.", "--model takes a GGUF file.")
        return path.resolve()

    source = facts.assets().model
    name = source.repository.split("/")[1]
    # The probes look here too.
    path = paths.cache_dir() / "models" / f"{name}-Q8_0.gguf"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(path.with_name(".lock")):
            if not path.exists():
                _fetch_and_convert(source, name, path)
    return path


def hub_model() -> Path:
    """The default model as its makers publish it, for transformers and vLLM."""
    source = facts.assets().model
    folder = paths.cache_dir() / "models" / f"{source.repository.split('/')[1]}-hub"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder.with_name(".lock")):
            if not folder.exists():
                console.note(f"Downloading {source.repository} (270 MB)")
                with files.replacing(folder) as draft:
                    download_checked(source, draft)
                    shutil.rmtree(draft / ".cache")
    return folder


def model_for_older_releases() -> Path:
    """The default model under the name of `refact`'s pre-tokenizer, which splits text by the same rules."""
    source = model()
    path = source.with_stem(f"{source.stem}-refact")
    if not path.exists():
        with files.replacing(path) as draft:
            # The key, the type and length of its value, and the value. Both names have six letters.
            field = b"tokenizer.ggml.pre" + struct.pack("<IQ", GGUF_STRING, 6)
            draft.write_bytes(source.read_bytes().replace(field + b"smollm", field + b"refact", 1))
    return path


def _fetch_and_convert(source: facts.HubModel, name: str, path: Path) -> None:
    # Slow to import, and needed once.
    from gpubox.verify.assets.convert import convert

    console.note(f"Downloading {source.repository} (270 MB)")
    folder = path.with_name(name)
    download_checked(source, folder)
    console.note("Converting it to GGUF")
    with files.replacing(path) as draft:
        convert(folder, name, draft)
    shutil.rmtree(folder)


def download_checked(source: facts.HubModel, folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    for name, expected in source.files.items():
        try:
            file = Path(hf_hub_download(source.repository, name, local_dir=folder))
        except Exception as error:  # The hub's errors and its HTTP client's share no base class.
            if is_disk_full(str(error)):
                raise
            raise MissingError(
                f"{name} of {source.repository} cannot be downloaded: {str(error).splitlines()[0]}",
                "Check the way to huggingface.co (HF_ENDPOINT names a mirror), or pass --model FILE.gguf.",
            ) from None
        if files.file_digest(file) != expected:
            shutil.rmtree(folder)
            raise FailedError(
                f"{name} of {source.repository} does not have the pinned SHA-256, and was deleted.",
                "Try again, or pass --model FILE.gguf.",
            )
