"""Each example runs by the command in its own docstring, from the folder that holds it."""

import json
import shutil
import subprocess
import sys

import pytest

from corefnet import Resolver
from tests.annotation.helpers import Server, eventually
from tests.helpers import QUICK, ROOT, SAMPLE

EXAMPLES = ROOT / "docs/examples"


@pytest.fixture
def example(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(name, *more, command=None):
        source = shutil.copy(EXAMPLES / f"{name}.py", tmp_path)
        with open(source) as file:
            words = next(line for line in file if line.startswith("corefnet ")).split()
        outcome = cli(command or words[1], *words[2:], *QUICK, "output_dir=run", *more)
        assert outcome.status == 0, outcome.err
        return outcome

    yield run
    for path in EXAMPLES.glob("*.py"):
        sys.modules.pop(path.stem, None)


def dev_score(folder):
    return json.loads((folder / "run/metrics.json").read_text())["dev"]["conll_f1"]


def test_every_example_is_short():
    assert max(len(path.read_text().splitlines()) for path in EXAMPLES.glob("*.py")) < 40


def test_a_strategy_in_train(example, tmp_path):
    example("own_strategy", "model=ranking", "active.budget=100", "active.seed_pairs=5", "active.seed_steps=2")
    rows = [line.split(",") for line in (tmp_path / "run/curve.csv").read_text().split()[1:]]
    assert {row[0] for row in rows} == {"own_strategy.select"} and float(rows[-1][-1]) > float(rows[1][-1])


def test_a_strategy_in_a_study_runs_again_when_its_code_changes(example, cli, tmp_path):
    study = "strategies=[random]", "seeds=[0]", "full=false", "active.rounds=1", "active.seed_steps=2"
    assert "own_strategy.select" in example("own_strategy", *study, command="simulate").out
    again = "simulate", "+active.strategy_target=own_strategy.select", *QUICK, "output_dir=run", *study
    assert "0 of 2 cells" in cli(*again).err
    with (tmp_path / "own_strategy.py").open("a") as file:
        file.write("CHANGED = True\n")
    assert "1 of 2 cells" in cli(*again).err


def test_a_strategy_on_the_page(tmp_path):
    shutil.copy(EXAMPLES / "own_strategy.py", tmp_path)
    (tmp_path / "note.txt").write_text("Mara sold the boat to Tom. He likes it.")
    server = Server(tmp_path, "--texts", "note.txt", "--model", "en-fast", "--strategy-target", "own_strategy.select")
    try:
        assert eventually(server.question)["mention"] in ([7, 8], [9, 10])
    finally:
        server.kill()


def test_a_callback_and_a_logger(example, tmp_path):
    logger = "+callbacks.table._target_=pytorch_lightning.loggers.CSVLogger", "+callbacks.table.save_dir=mine"
    example("own_callback", "epochs=2", *logger)
    assert [line.split()[0] for line in (tmp_path / "scores.txt").read_text().splitlines()] == ["0", "1"]
    assert "dev/conll_f1" in next((tmp_path / "mine").rglob("metrics.csv")).read_text()


def test_lightnings_early_stopping_stops(cli, tmp_path):
    stop = "_target_=pytorch_lightning.callbacks.EarlyStopping", "monitor=train/loss", "stopping_threshold=1e9"
    assert cli("train", *QUICK, "output_dir=run", *(f"+callbacks.stop.{each}" for each in stop)).status == 0
    assert len(next(tmp_path.rglob("metrics.csv")).read_text().split()) == 2


@pytest.mark.parametrize(("name", "kind"), [("own_embedder", "trigrams"), ("own_model", "best_first")])
def test_a_part_of_ones_own_learns_and_loads_only_when_the_user_names_it(
    example, cli, tmp_path, monkeypatch, name, kind
):
    example(name, "epochs=6")
    assert dev_score(tmp_path) > 30 and name not in (tmp_path / "run/model/model.json").read_text()
    assert Resolver.load("run").resolve(SAMPLE.test[0].unlabelled()).clusters
    assert cli("train", "init_from=run", "epochs=1", "output_dir=more", *QUICK).status == 0
    command = [sys.executable, "-m", "corefnet", "resolve", "--model", "more", f"{name}.py"]
    refusal = subprocess.run(command, capture_output=True, text=True)
    assert refusal.returncode == 1 and f'kind "{kind}"' in refusal.stderr
    monkeypatch.setenv("COREFNET_PLUGINS", name)
    assert subprocess.run(command, capture_output=True).returncode == 0


def test_a_model_file_never_names_what_to_import(cli, tmp_path):
    shutil.copytree(ROOT / "tests/stored/1/matrix/model", tmp_path / "model")
    (tmp_path / "planted.py").write_text("open('imported', 'w')\nclass Thing: ...")
    original = json.loads((tmp_path / "model/model.json").read_text())
    for part in ("model", "embedder"):
        for key in ("_target_", "kind"):
            changed = original | {part: original[part] | {key: "planted.Thing"}}
            (tmp_path / "model/model.json").write_text(json.dumps(changed))
            assert cli("train", "init_from=model", *QUICK[:2]).status == 1 and not (tmp_path / "imported").exists()


def test_a_reader(example, tmp_path):
    (tmp_path / "slashed").mkdir()
    for name in ("Ann", "Eve", "Mara", "Ida", "Zia"):
        (tmp_path / f"slashed/{name}.txt").write_text(f"{name}/1 met Tom/2 .\nShe/1 liked him/2 .\n")
    example("own_reader", "embeddings=corpus")
    assert dev_score(tmp_path) == 100


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("+active.strategy_target=nowhere.select", "cannot be imported"),
        ("+active.strategy_target=math.sqrt", "what kind of task"),
        ("+callbacks.x._target_=builtins.dict", "no callback or logger"),
        ("+callbacks.x._target_=pytorch_lightning.callbacks.EarlyStopping", "monitor"),
        ("+model._target_=builtins.dict", "subclass of CorefModel"),
        ("+embeddings._target_=builtins.dict", "subclass of Embedder"),
        ("+data.reader=math.sqrt", "data=files"),
    ],
)
def test_a_wrong_target_is_explained(cli, option, message):
    outcome = cli("train", option, *QUICK)
    assert outcome.status == 1 and message in outcome.err


def test_the_trainer_in_the_docs_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec((ROOT / "docs/extending.md").read_text().split("```python")[1].split("```")[0], names)
    assert names["callback"].curve[-1]["answers"] == 100


def test_a_resolver_travels_to_dasks_workers():
    command = [sys.executable, ROOT / "docs/examples/on_dask.py"]
    assert subprocess.check_output(command, text=True).splitlines()[1] == "Alice waved. Alice smiled."
