"""What earlier versions stored still opens, and what they offered is still there."""

import argparse
import inspect
import json
import pkgutil
import runpy
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import corefnet
import corefnet.corpus
import corefnet.metrics
from corefnet.annotation import actions, store
from corefnet.annotation.api import make_app
from corefnet.annotation.project import Project
from corefnet.cli.main import build_parser
from corefnet.locations import CONF
from corefnet.model import saving
from corefnet.simulation import results
from corefnet.training.module import CorefModule
from tests.annotation.helpers import Table
from tests.stored.reading import STUDY, TRAIN, observed

STORED = Path(__file__).with_name("stored")
_TYPES = "PairQuery AntecedentQuery PassageQuery DocumentQuery PairAnswer AntecedentAnswer PassageAnswer MentionAnswer"
NAMED = (
    *("corefnet.active.loop.ActiveLoop", "corefnet.active.callback.AcquisitionCallback"),
    *("corefnet.active.settings.ActiveSettings", "corefnet.active.cost.Prices", "corefnet.metrics.metric.CorefMetric"),
    *("corefnet.active.assessment.Assessment", "corefnet.active.assessment.assess", "corefnet.active.oracle.Oracle"),
    *(f"corefnet.active.answers.{name}" for name in f"{_TYPES} DocumentAnswer Logged".split()),
    *("corefnet.active.session.Session", "corefnet.active.strategies.ScoredPool", "corefnet.active.strategies.gives"),
)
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


def test_a_later_option_does_not_rerun_a_stored_study_until_it_is_used(stored, cli):
    assert "0 of 2 cells to run" in cli("simulate", *STUDY, "active.restart=false").err
    assert "1 of 2 cells to run" in cli("simulate", *STUDY, "active.restart=true").err


@pytest.mark.parametrize("killed_in", [None, "sqlite3.connect", "os.replace", "corefnet.annotation.store.log.warning"])
def test_an_old_project_is_copied_before_it_changes_and_a_kill_loses_nothing(tmp_path, killed_in):
    folder = shutil.copytree(STORED / "1/project", tmp_path / "project")
    with Project(folder) as project:
        before = project.pool.log
    assert (folder / store.FILE).read_bytes() == (STORED / "1/project" / store.FILE).read_bytes()
    result = subprocess.run([sys.executable, "-c", UPGRADE, folder, killed_in or "os.getlogin"])
    assert result.returncode == (9 if killed_in else 0)
    with Project(folder) as project:
        assert project.pool.log == before
        project.record_training({"entry": 0})
    for name, version in ((store.FILE, store.SCHEMA_VERSION), (f"{store.FILE}.version1", 1)):
        connection = sqlite3.connect(folder / name)
        assert connection.execute("PRAGMA user_version").fetchone() == (version,)
        assert connection.execute("SELECT COUNT(*) FROM log").fetchone() == (len(before),)


UPGRADE = """
import os, sys, unittest.mock
from corefnet.annotation.project import Project

project = Project(sys.argv[1])
with unittest.mock.patch(sys.argv[2], lambda *arguments: os._exit(9)):
    project.record_training({"entry": 0})
"""


def without_new_keys(found, released):
    """A reply may gain fields."""
    if isinstance(found, dict) and isinstance(released, dict):
        return {key: without_new_keys(value, released[key]) for key, value in found.items() if key in released}
    if isinstance(found, list) and isinstance(released, list) and len(found) == len(released):
        return list(map(without_new_keys, found, released))
    return found


def test_a_program_written_for_the_first_release_gives_what_it_gave(tmp_path):
    found = runpy.run_path(STORED / "first_program.py")["observed"](STORED / "1", tmp_path)
    released = json.loads((STORED / "first_program.json").read_text())
    assert without_new_keys(found, released) == released


def parameters(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        place = "" if each.kind == each.KEYWORD_ONLY else f"{place}: "
        yield f"{name}({place}{each.name}{'' if each.default is each.empty else f'={each.default!r}'})"


def python_interface():
    modules = (corefnet, corefnet.corpus, corefnet.metrics)
    things = {f"{module.__name__}.{name}": getattr(module, name) for module in modules for name in module.__all__}
    things |= {name: pkgutil.resolve_name(name) for name in NAMED}
    for name, thing in things.items():
        yield name
        if not (inspect.isclass(thing) and issubclass(thing, Exception)):
            yield from parameters(name, thing)
        own = (each for each in getattr(thing, "__mro__", ()) if each.__module__.startswith("corefnet"))
        for member in (member for each in own for member in vars(each)):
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
