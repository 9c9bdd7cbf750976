"""A site is built aside and then put in place, so that a build that fails or is killed leaves the last one whole."""

import shutil
from pathlib import Path

_NEXT, _LAST = ".next", ".last"  # inside the site's folder, which may be a disk of its own
_ENTRANCE = "index.html"


def staging_folder(site: Path) -> Path:
    """Where to build, with whatever an earlier build left there cleared away."""
    shutil.rmtree(site / _NEXT, ignore_errors=True)
    return site / _NEXT


def put_in_place(site: Path) -> None:
    """The home page goes first and comes last, so a site that has one is whole. Hidden files, such as .git, stay."""
    shutil.rmtree(site / _LAST, ignore_errors=True)
    (site / _LAST).mkdir()
    old = [path for path in site.iterdir() if not path.name.startswith(".")]
    for path in sorted(old, key=lambda path: path.name != _ENTRANCE):
        path.rename(site / _LAST / path.name)
    for path in sorted((site / _NEXT).iterdir(), key=lambda path: path.name == _ENTRANCE):
        if path.is_dir() and (site / path.name).exists():  # a hidden folder, such as .well-known
            (site / path.name).rename(site / _LAST / path.name)
        path.replace(site / path.name)
    (site / _NEXT).rmdir()
    shutil.rmtree(site / _LAST)
