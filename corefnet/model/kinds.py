"""The classes that a model file's kinds stand for. A file names a kind, and never anything to import."""

import os
from typing import Any

from corefnet.errors import ModelError
from corefnet.settings import imported

#: A class enters its table when it is defined with a ``kind``.
MODELS: dict[str, Any] = {}
EMBEDDERS: dict[str, Any] = {}


def class_of(kind: str, table: dict[str, Any], where: object = "the model") -> Any:
    if kind not in table:
        for module in filter(None, os.environ.get("COREFNET_PLUGINS", "").split(",")):
            imported(module.strip(), "the plugin")
    if kind not in table:
        raise ModelError(
            f'{where}: it has a part of the kind "{str(kind)[:80]}", which corefnet does not have. Import the module '
            "that defines it first, or name that module in COREFNET_PLUGINS."
        )
    return table[kind]
