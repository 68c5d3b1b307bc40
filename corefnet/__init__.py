"""Coreference resolution with active learning."""

from typing import TYPE_CHECKING, Any

from corefnet import moved
from corefnet.document import Document, Mention, PartialLabels, Span
from corefnet.errors import ConfigError, CorefnetError, DownloadError, InputError, ModelError

if TYPE_CHECKING:
    from corefnet.inference.resolver import Resolver

moved.install()

__version__ = "0.1.0"
__all__ = [
    "ConfigError",
    "CorefnetError",
    "Document",
    "DownloadError",
    "InputError",
    "Mention",
    "ModelError",
    "PartialLabels",
    "Resolver",
    "Span",
]


def __getattr__(name: str) -> Any:
    # Lazy, so that importing corefnet does not import torch.
    if name == "Resolver":
        from corefnet.inference.resolver import Resolver

        return Resolver
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
