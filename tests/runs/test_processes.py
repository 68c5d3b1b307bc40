"""Runs that need real processes: signals, two ranks, and launchers."""

import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest

from corefnet import Resolver
from corefnet.corpus import write_documents
from corefnet.metrics import score_documents
from tests.helpers import QUICK, ROOT, SAMPLE

ACTIVE = (
    "active=inertial",
    "active.budget=120",
    "active.round_size=10",
    "active.seed_steps=5",
    "active.steps_per_round=10",
)
TRAIN = [sys.executable, "-m", "corefnet", "train", *QUICK]


def test_a_run_that_is_stopped_in_each_way_ends_as_an_unbroken_one(cli, tmp_path):
    assert cli("train", *QUICK, *ACTIVE, "output_dir=unbroken").status == 0
    curve = tmp_path / "broken/curve.csv"
    for stop, lines, status in ((signal.SIGTERM, 5, 143), (signal.SIGINT, 9, 130), (signal.SIGKILL, 15, -9)):
        process = subprocess.Popen([*TRAIN, *ACTIVE, "output_dir=broken", "resume=true"], cwd=tmp_path)
        while process.poll() is None and not (curve.exists() and curve.read_text().count("\n") >= lines):
            time.sleep(0.01)
        if stop == signal.SIGTERM:
            process.send_signal(signal.SIGSTOP)
            assert "another run is using" in cli("train", *QUICK, *ACTIVE, "output_dir=broken", "resume=true").err
            process.send_signal(signal.SIGCONT)
        process.send_signal(stop)
        assert process.wait() == status and Resolver.load(tmp_path / "broken/last.ckpt").model.kind == "matrix"
    assert cli("train", *QUICK, *ACTIVE, "output_dir=broken", "resume=true").status == 0
    for name in ("curve.csv", "metrics.json", "model/weights.safetensors"):
        assert (tmp_path / "broken" / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes()


def test_two_ranks_count_each_document_once(tmp_path):
    write_documents(SAMPLE.train, tmp_path / "train.jsonl")
    write_documents(SAMPLE.dev[:3], tmp_path / "dev.jsonl")
    options = (
        "data=files",
        "data.train=train.jsonl",
        "data.dev=dev.jsonl",
        "embeddings=corpus",
        "trainer.devices=2",
        "active.rounds=2",
        "trainer.enable_progress_bar=true",  # It reads the logged metrics on the first rank alone.
    )
    result = subprocess.run([*TRAIN, *ACTIVE, *options], cwd=tmp_path, capture_output=True, text=True, timeout=240)
    assert result.returncode == 0 and result.stdout.count("The model is in") == 1, result.stderr
    (metrics,) = tmp_path.rglob("metrics.json")
    response = Resolver.load(metrics.parent).resolve(SAMPLE.dev[:3], gold_mentions=True)
    expected = score_documents(SAMPLE.dev[:3], response)
    assert json.loads(metrics.read_text())["dev"]["b_cubed"] == pytest.approx(expected["b_cubed"], abs=1e-4)


RANKS = """
import os, pathlib, sys
sys.path.insert(0, sys.argv[1])
from tests.helpers import active_run, small_model

model = small_model("ranking", mentions="gold")
callback = active_run(model, trainer={"devices": 2}, strategy="auto", trust=1.0)
weights = sum(weight.sum().item() for weight in model.parameters())
state = [callback.loop.totals.answers, callback.loop.pool.labelled(), callback.curve, weights]
pathlib.Path(f"rank_{os.environ['LOCAL_RANK']}").write_text(repr(state))
"""


def test_every_rank_ends_with_the_same_labels_and_weights(tmp_path):
    (tmp_path / "ranks.py").write_text(RANKS)
    result = subprocess.run([sys.executable, "ranks.py", ROOT], cwd=tmp_path, capture_output=True, timeout=240)
    assert result.returncode == 0, result.stderr
    first, second = ((tmp_path / f"rank_{rank}").read_text() for rank in (0, 1))
    assert first == second and first.startswith("[30,")


def sweep(folder, *arguments):
    command = [sys.executable, "-m", "corefnet", *arguments, "--multirun", *QUICK]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=240)


def test_joblib_gives_each_run_of_a_sweep_its_own_folder(tmp_path):
    result = sweep(tmp_path, "train", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "seed=0,1", "epochs=1")
    assert result.returncode == 0, result.stderr
    assert len({path.read_bytes() for path in tmp_path.glob("outputs/*/*/model/weights.safetensors")}) == 2


def test_submitit_jobs_share_a_study(cli, tmp_path):
    study = "output_dir=study", "strategies=[random]", "full=false", "active.rounds=1", "active.seed_steps=3"
    result = sweep(tmp_path, "simulate", "hydra/launcher=submitit_local", "seeds=[0],[1]", *study)
    assert result.returncode == 0, result.stderr
    assert "0 of 2 cells to run" in cli("simulate", *QUICK, "seeds=[0,1]", *study).err


def test_two_launchers_train_as_two_machines(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "GLOO_SOCKET_IFNAME": "lo"}
    command = [sys.executable, "-m", "corefnet", "train", *QUICK, "epochs=1", "trainer.num_nodes=2", "output_dir=run"]
    launchers = [
        subprocess.Popen(command, cwd=tmp_path, env=os.environ | meeting | {"NODE_RANK": rank}) for rank in "01"
    ]
    try:
        assert [each.wait(240) for each in launchers] == [0, 0] and (tmp_path / "run/metrics.json").is_file()
    finally:
        for each in launchers:
            each.kill()
