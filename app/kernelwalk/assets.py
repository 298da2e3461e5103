"""Where the static files and the templates are, and which build they belong to."""

from functools import cache
from hashlib import sha256
from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds both folders inside the package; a checkout keeps them at its top level.
_HOME = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]

STATIC = _HOME / "static"
TEMPLATES = _HOME / "templates"
BUILD_STAMP = "build.txt"
"""The browser's copy of the package has no source, so this names its build."""


def files() -> dict[str, Path]:
    """All that the package is made of, by its path in a wheel's package."""
    folders = {"": _PACKAGE, "static/": STATIC, "templates/": TEMPLATES}
    return {
        prefix + file.relative_to(folder).as_posix(): file
        for prefix, folder in folders.items()
        for file in folder.rglob("[!.]*.*")
        if file.parent.name != "__pycache__"
    }


@cache
def build() -> str:
    """A name that changes whenever any code, template or static file does."""
    if (stamp := _PACKAGE / BUILD_STAMP).is_file():
        return stamp.read_text()
    digest = sha256()
    for name, file in sorted(files().items()):
        digest.update(name.encode() + file.read_bytes())
    return digest.hexdigest()[:12]
