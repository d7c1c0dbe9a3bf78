"""Unpack a source archive of the index, if it has a hash of its lock line. Usage: fetch_sdist.py LINE FOLDER

`pip download` would run the archive's setup.py first, before its build requirements and settings are in place.
"""

import os
import re
import sys

from packaging.requirements import Requirement
from unearth import PackageFinder
from unearth.auth import MultiDomainBasicAuth
from unearth.fetchers import PyPIClient

TIMEOUT_SECONDS = 60


def fetch(line: str, folder: str) -> None:
    wanted = Requirement(line.partition(" --hash")[0])
    hashes = {"sha256": re.findall(r"--hash=sha256:(\w+)", line)}
    if proxy := os.environ.get("PIP_PROXY"):
        os.environ.update(http_proxy=proxy, https_proxy=proxy)
    session = PyPIClient(trusted_hosts=os.environ.get("PIP_TRUSTED_HOST", "").split(), timeout=TIMEOUT_SECONDS)
    finder = PackageFinder(session, index_urls=os.environ.get("PIP_INDEX_URL", "").split(), no_binary=[wanted.name])
    for url in os.environ.get("PIP_EXTRA_INDEX_URL", "").split():
        finder.add_index_url(url)
    session.auth = MultiDomainBasicAuth(index_urls=[source["url"] for source in finder.sources])
    found = finder.find_best_match(wanted, hashes=hashes).best
    if not found:
        sys.exit(f"error: the index has no source archive of {wanted} with the hash that the lock has")
    finder.download_and_unpack(found.link, folder, hashes=hashes)


if __name__ == "__main__":
    try:
        fetch(*sys.argv[1:])
    except Exception as error:  # The errors of unearth and of its HTTP client share no base class.
        sys.exit(f"error: {sys.argv[1].split()[0]} cannot be fetched: {error}")
