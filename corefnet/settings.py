"""Turning nested plain values into checked settings dataclasses."""

import dataclasses
import difflib
import os
import pkgutil
import sys
import typing
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from corefnet.errors import ConfigError

S = TypeVar("S")


def bounded(default: Any, **bounds: float) -> Any:
    """A dataclass field whose ``gt``, ``ge``, ``lt`` and ``le`` bounds `parse_settings` enforces."""
    return dataclasses.field(default=default, metadata=bounds)


def unknown_choice(kind: str, value: object, choices: Iterable[str]) -> ConfigError:
    """The error for a mistyped name, with the valid ones and the nearest."""
    names = list(choices)
    nearest = difflib.get_close_matches(str(value), names, n=1)
    hint = f' Did you mean "{nearest[0]}"?' if nearest else ""
    return ConfigError(f'unknown {kind} "{value}".{hint} Choose from: {", ".join(names)}.')


def parse_settings(kind: type[S], values: Mapping[str, Any], where: str = "") -> S:
    """Build a settings dataclass. ``where`` is its place in the configuration, for messages."""
    from pydantic import TypeAdapter, ValidationError

    prefix = f"{where}." if where else ""
    _reject_unknown_keys(kind, values, prefix)
    try:
        return TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error")
        if isinstance(cause, ConfigError):
            raise cause from None
        key = prefix + ".".join(str(part) for part in first["loc"])
        raise ConfigError(f"{key}={first['input']!r} is not valid. {first['msg']}.") from None


def _reject_unknown_keys(kind: type, values: Mapping[str, Any], prefix: str) -> None:
    types = typing.get_type_hints(kind)
    names = [field.name for field in dataclasses.fields(kind)]
    for key, value in values.items():
        if key not in names:
            raise unknown_choice("option", f"{prefix}{key}", (prefix + name for name in names))
        if isinstance(value, Mapping) and isinstance(types[key], type) and dataclasses.is_dataclass(types[key]):
            _reject_unknown_keys(types[key], value, f"{prefix}{key}.")


def imported(target: str, what: str) -> Any:
    """What a user's option names as "module.name". Never give it a name that was read from a model or a project."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # As "python -m" has it, so that a file beside the user's data is found.
    try:
        return pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise ConfigError(
            f'{what} "{target}" cannot be imported ({error}). Write it as module.name, with the module in this '
            "folder or on PYTHONPATH."
        ) from None
