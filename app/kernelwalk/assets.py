"""Where the static files and the templates are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds both folders inside the package; a checkout keeps them at its top level.
_HOME = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]

STATIC = _HOME / "static"
TEMPLATES = _HOME / "templates"
