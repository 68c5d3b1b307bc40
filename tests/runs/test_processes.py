"""Runs that need real processes: signals, and two ranks."""

import json
import signal
import subprocess
import sys
import time

import pytest

from corefnet import Resolver
from corefnet.corpus import write_documents
from corefnet.metrics import score_documents
from tests.helpers import QUICK, SAMPLE

ACTIVE = (
    "active=inertial",
    "active.budget=120",
    "active.round_size=10",
    "active.seed_steps=5",
    "active.steps_per_round=10",
)
TRAIN = [sys.executable, "-m", "corefnet", "train", *QUICK]


def test_a_run_that_is_stopped_twice_ends_as_an_unbroken_one(cli, tmp_path):
    assert cli("train", *QUICK, *ACTIVE, "output_dir=unbroken").status == 0
    curve = tmp_path / "broken/curve.csv"
    for stop, lines, status in ((signal.SIGTERM, 5, 143), (signal.SIGKILL, 11, -9)):
        process = subprocess.Popen([*TRAIN, *ACTIVE, "output_dir=broken", "resume=true"], cwd=tmp_path)
        while process.poll() is None and not (curve.exists() and curve.read_text().count("\n") >= lines):
            time.sleep(0.01)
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
    )
    result = subprocess.run([*TRAIN, *ACTIVE, *options], cwd=tmp_path, capture_output=True, text=True, timeout=240)
    assert result.returncode == 0 and result.stdout.count("The model is in") == 1, result.stderr
    (metrics,) = tmp_path.rglob("metrics.json")
    response = Resolver.load(metrics.parent).resolve(SAMPLE.dev[:3], gold_mentions=True)
    expected = score_documents(SAMPLE.dev[:3], response)
    assert json.loads(metrics.read_text())["dev"]["b_cubed"] == pytest.approx(expected["b_cubed"], abs=1e-4)
