"""The hash by which a dataset is known."""

import hashlib
from pathlib import Path

from trialbook.files import sha256_of


def dataset_files(path: Path) -> list[Path]:
    """A folder's hidden files, such as .DS_Store, are no part of its data."""
    if not path.is_dir():
        return [path]
    visible = (file for file in path.rglob("*") if not any(part[0] == "." for part in file.relative_to(path).parts))
    return sorted((file for file in visible if file.is_file()), key=Path.as_posix)


def dataset_hash(path: Path) -> str:
    """A file's SHA-256, or for a folder, that of a line `HASH  relative/path` for each file."""
    if not path.is_dir():
        return sha256_of(path)
    listing = "".join(f"{sha256_of(file)}  {file.relative_to(path).as_posix()}\n" for file in dataset_files(path))
    return hashlib.sha256(listing.encode()).hexdigest()
