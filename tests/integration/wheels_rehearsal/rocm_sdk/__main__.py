"""`rocm-sdk init` and `rocm-sdk path --root`. Both unpack the devel wheel's archive, if that is still to do."""

import json
import sys
import tarfile
from pathlib import Path


def expand(archive, site):
    """A link to a file becomes a hard link, as a program finds its folder through /proc/self/exe."""
    with tarfile.open(archive) as members:
        for member in members:
            path = site / member.name
            path.parent.mkdir(parents=True, exist_ok=True)
            if member.issym() and (path.parent / member.linkname).is_file():
                path.hardlink_to(path.parent / member.linkname)
            else:
                members.extract(member, site, filter="fully_trusted")
    archive.unlink()


def devel_root():
    import rocm_sdk_devel

    site = Path(rocm_sdk_devel.__file__).parent.parent
    root = site / "_rocm_sdk_devel"
    if (archive := site / "rocm_sdk_devel" / "_devel.tar").exists():
        expand(archive, site)
    for manifest in site.glob("_rocm_sdk_libraries/.devel_links/*.json"):
        for link in json.loads(manifest.read_text())["links"]:
            if not (path := root / link["relpath"]).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.hardlink_to(path.parent / link["target"])
    return root


def main():
    answers = {("init",): "Devel contents expanded to '{}'", ("path", "--root"): "{}"}
    print(answers[tuple(sys.argv[1:])].format(devel_root()))


if __name__ == "__main__":
    main()
