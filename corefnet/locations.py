"""Where the shipped folders and the user's data live."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds conf/ and checkpoints/ inside the package; a checkout holds them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent

CONF = _ROOT / "conf"
CHECKPOINTS = _ROOT / "checkpoints"
#: The name under which the first release's en stays to be loaded.
FIRST_EN = "first-release/en"
#: The file that makes a folder an annotation project.
PROJECT_FILE = "project.sqlite"


def released_names() -> list[str]:
    return sorted(path.parent.name for path in CHECKPOINTS.glob("*/model.json"))


def cache_folder() -> Path:
    """The folder for anything that can be computed again."""
    return Path(os.environ.get("COREFNET_CACHE") or platformdirs.user_cache_dir("corefnet")).expanduser()


def data_folder() -> Path:
    """The folder that holds the named corpora."""
    return Path(os.environ.get("COREFNET_DATA") or cache_folder() / "corpora").expanduser()
