"""A site's files, written without harm to whatever else the folder holds."""

import json
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from kernelwalk.api.figure import write_whole
from kernelwalk.core.errors import InputError

RECORD = ".kernelwalk-site.json"
"""The digest of each file that the last run wrote."""
_OWN_NAME = re.compile(r"(\w[\w.-]*/)*\w[\w.-]*")


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def _digest_at(file: Path) -> str | None:
    """None for a link or a folder, which no run has written."""
    return _digest(file.read_bytes()) if file.is_file() and not file.is_symlink() else None


def _written_before(record: Path) -> dict[str, str]:
    if not record.exists():
        return {}
    try:
        digests = json.loads(record.read_bytes())["files"].items()
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError("folder", f"{record} is damaged. Write to an empty folder.") from None
    return {name: str(digest) for name, digest in digests if _OWN_NAME.fullmatch(name)}


def write_site(folder: Path, files: dict[str, bytes]) -> None:
    """Replace or remove a file only if an earlier run wrote it and nobody has changed it since."""
    before = _written_before(folder / RECORD)
    digests = {name: _digest(content) for name, content in files.items()}
    foreign = [
        name
        for name, digest in digests.items()
        if ((file := folder / name).exists() or file.is_symlink())
        and _digest_at(file) not in (digest, before.get(name, digest))
    ]
    parents = {parent for name in files for parent in Path(name).parents[:-1]}
    foreign += sorted(parent.as_posix() for parent in parents if (folder / parent).is_file())
    if foreign:
        message = (
            f"Nothing was written: {folder} has its own or an edited {', '.join(foreign)}. "
            "Move that away, or choose another folder."
        )
        raise InputError("folder", message)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(folder / name, content)
    for name in before.keys() - files.keys():
        if _digest_at(folder / name) == before[name]:
            (folder / name).unlink()
            with suppress(OSError):  # only an empty folder goes
                for parent in Path(name).parents[:-1]:
                    (folder / parent).rmdir()
    write_whole(folder / RECORD, json.dumps({"files": digests}, indent=1).encode())
