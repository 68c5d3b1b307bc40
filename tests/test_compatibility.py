"""What earlier versions stored still opens, and what they offered is still there."""

import argparse
import inspect
import json
import shutil
from pathlib import Path

import pytest
import yaml

import corefnet
import corefnet.corpus
import corefnet.metrics
from corefnet.active.callback import AcquisitionCallback
from corefnet.active.loop import ActiveLoop
from corefnet.annotation import actions, store
from corefnet.annotation.api import make_app
from corefnet.cli.main import build_parser
from corefnet.locations import CONF
from corefnet.metrics.metric import CorefMetric
from corefnet.model import saving
from corefnet.runs.study import results
from corefnet.training.module import CorefModule
from tests.annotation.helpers import Table
from tests.stored.reading import STUDY, TRAIN, observed

STORED = Path(__file__).with_name("stored")
VERSIONS = sorted(int(path.parent.name) for path in STORED.glob("*/expected.json"))


@pytest.fixture(params=VERSIONS)
def stored(request, tmp_path):
    return shutil.copytree(STORED / str(request.param), tmp_path, dirs_exist_ok=True)


def test_every_format_version_has_stored_files():
    assert list(range(1, max(saving.FORMAT_VERSION, store.SCHEMA_VERSION, results.FORMAT_VERSION) + 1)) == VERSIONS


def test_stored_models_and_projects_read_as_they_did(stored):
    expected, found = json.loads((stored / "expected.json").read_text()), observed(stored)
    assert found.pop("scores") == {name: pytest.approx(each, abs=1e-4) for name, each in expected.pop("scores").items()}
    assert found == expected


def test_a_stored_run_goes_on_and_a_stored_study_is_finished(stored, cli):
    assert CorefModule.load_from_checkpoint(stored / "matrix/last.ckpt", weights_only=True).model.kind == "matrix"
    assert cli("train", *TRAIN, "resume=true", "active.budget=15").status == 0
    assert [line.split(",")[5] for line in (stored / "matrix/curve.csv").read_text().split()[1:]] == [
        "0",
        "5",
        "10",
        "15",
    ]
    assert "0 of 2 cells to run" in cli("simulate", *STUDY).err


def parameters(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        place = "" if each.kind == each.KEYWORD_ONLY else f"{place}: "
        yield f"{name}({place}{each.name}{'' if each.default is each.empty else f'={each.default!r}'})"


def python_interface():
    modules = (corefnet, corefnet.corpus, corefnet.metrics)
    things = {f"{module.__name__}.{name}": getattr(module, name) for module in modules for name in module.__all__}
    things |= {f"{each.__module__}.{each.__name__}": each for each in (ActiveLoop, AcquisitionCallback, CorefMetric)}
    for name, thing in things.items():
        yield name
        if not (inspect.isclass(thing) and issubclass(thing, Exception)):
            yield from parameters(name, thing)
        for member in vars(thing) if inspect.isclass(thing) else ():
            if not member.startswith("_") and callable(getattr(thing, member, None)):
                yield from parameters(f"{name}.{member}", getattr(thing, member))
            elif not member.startswith("_") and member not in getattr(thing, "__dataclass_fields__", ()):
                yield f"{name}.{member}"


def flags():
    (commands,) = (each for each in build_parser()._actions if isinstance(each, argparse._SubParsersAction))
    for command, parser in commands.choices.items():
        for action in parser._actions:
            for flag in action.option_strings or [action.dest]:
                yield from (f"corefnet {command} {flag} {choice}".strip() for choice in action.choices or [""])


def config_keys():
    def keys(values, prefix=""):
        for key, value in values.items():
            if key not in ("defaults", "hydra"):
                yield from keys(value, f"{prefix}{key}.") if isinstance(value, dict) and value else [prefix + key]

    for path in CONF.rglob("*.yaml"):
        name = path.relative_to(CONF).with_suffix("").as_posix()
        yield f"conf {name}"
        if path.parent.name != "experiment":
            yield from (f"conf {name} {key}" for key in keys(yaml.safe_load(path.read_text())))


def routes(table):
    for route in make_app(table.background, True).routes:
        yield f"{min(route.methods)} {route.path}"
        yield from (f"{min(route.methods)} {route.path} {each.name}" for each in route.dependant.query_params)
    for name, kind in vars(actions).items():
        if inspect.isclass(kind) and issubclass(kind, actions.Action | actions.Submission) and name[0] != "_":
            yield from (f"action {name} {field}" for field in kind.model_fields)


def test_the_public_interface_is_the_listed_one(tmp_path):
    """A line of interface.txt may never go or change. A new name, flag, key or route adds one."""
    table = Table(tmp_path / "project", STORED / "1/project/model", [])
    offered = {*python_interface(), *flags(), *config_keys(), *routes(table)}
    (tmp_path / "interface.txt").write_text("\n".join(sorted(offered)) + "\n")
    promised = set((STORED / "interface.txt").read_text().splitlines())
    assert not promised - offered, "these were released, and must keep working"
    assert not offered - promised, f"these are new: add them, as in {tmp_path / 'interface.txt'}"
