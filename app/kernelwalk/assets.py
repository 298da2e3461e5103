"""Where the static files and the templates are, and which build they belong to."""

from functools import cache
from hashlib import sha256
from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds both folders inside the package; a checkout keeps them at its top level.
_HOME = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]

STATIC = _HOME / "static"
TEMPLATES = _HOME / "templates"


@cache
def build() -> str:
    """A name that changes whenever any code, template or static file does."""
    digest = sha256()
    for folder, pattern in ((_PACKAGE, "*.py"), (STATIC, "*.*"), (TEMPLATES, "*.*")):
        for file in sorted(folder.rglob(pattern)):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:12]
