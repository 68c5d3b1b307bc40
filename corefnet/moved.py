"""Modules that a release offered stay importable under their old names, with the old names of what they held."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

#: For each old module, those that hold its contents now. All are relative to the package.
_MODULES = {
    "closure": ["document.closure"],
    "english": ["language.english"],
    "pair_scoring": ["inference.pair_scoring"],
    "prediction": ["inference.prediction"],
    "resolver": ["inference.resolver"],
    "rewriting": ["language.rewriting"],
    "spacy_component": ["inference.spacy_component"],
    "views": ["document.display"],
    "windows": ["document.windows"],
    "annotation.guard": ["web.guard"],
    "active.answers": ["active.events", "active.tasks"],
    "active.assessment": ["active.scores"],
    "active.oracle": ["simulation.annotator"],
    "active.questions": ["active.strategies.mentions"],
    "active.selection": ["active.strategies.rules"],
    "active.view": ["active.strategies.base"],
}
_NAMES = {
    "AntecedentQuery": "MentionTask",
    "Assessment": "DocumentScores",
    "DocumentQuery": "DocumentTask",
    "Oracle": "ScriptedAnnotator",
    "PairQuery": "PairTask",
    "PassageQuery": "PassageTask",
    "PoolView": "ScoredPool",
    "Prospect": "ScoredDocument",
    "Query": "Task",
    "assess": "score_document",
}


class _MovedModules:
    """An importer, so that the package's folders need no file for each old name."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        is_moved = name.startswith("corefnet.") and name.removeprefix("corefnet.") in _MODULES
        return ModuleSpec(name, self) if is_moved else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        contents = vars(module)
        for home in _MODULES[module.__name__.removeprefix("corefnet.")]:
            found = vars(importlib.import_module(f"corefnet.{home}"))
            contents.update({name: each for name, each in found.items() if not name.startswith("_")})
        contents.update({old: contents[new] for old, new in _NAMES.items() if new in contents})


def install() -> None:
    sys.meta_path.append(_MovedModules())
