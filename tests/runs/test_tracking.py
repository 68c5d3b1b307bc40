import json
import struct
import subprocess
import sys

import pytest
from wandb.proto.wandb_internal_pb2 import Record

from corefnet import Document
from corefnet.corpus import write_documents
from corefnet.report.diagnostics import diagnose
from tests.helpers import QUICK, SAMPLE, small_model

SECRET = "Zbigniewska"
BLOCK, HEADER = 32768, 7


def records(path):
    """An offline run is a LevelDB log: blocks of checksummed chunks, of which kinds 1 and 4 end a record."""
    data, pending = path.read_bytes(), b""
    for block in range(0, len(data), BLOCK):
        position, end = block or HEADER, min(block + BLOCK, len(data))
        while position + HEADER <= end:
            size, kind = struct.unpack_from("<HB", data, position + 4)
            position += HEADER + size
            pending += data[position - size : position]
            if kind in (1, 4):
                yield Record.FromString(pending)
                pending = b""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracked")
    named = [
        Document(f"{SECRET}{n}", (SECRET, *each.tokens[1:]), each.sentence_ends, each.cluster_spans)
        for n, each in enumerate(SAMPLE.train[:10])
    ]
    write_documents(named, folder / "notes.jsonl")
    options = "data=files data.train=notes.jsonl embeddings=corpus output_dir=run logger=wandb logger.offline=true"
    active = "active=uncertainty active.budget=20 active.round_size=10 active.seed_steps=3 active.steps_per_round=3"
    subprocess.run(
        [sys.executable, "-m", "corefnet", "train", *QUICK, *options.split(), *active.split()], cwd=folder, check=True
    )
    return folder / "run"


def test_config_metrics_curve_and_plots_are_logged(run):
    logged = list(records(next(run.rglob("*.wandb"))))
    rows = [
        {item.key or item.nested_key[0]: json.loads(item.value_json) for item in record.history.item}
        for record in logged
    ]
    assert [row["curve/answers"] for row in rows if "curve/dev_conll_f1" in row] == [0, 10, 20]
    assert sum("train/loss" in row for row in rows) == 3
    assert {key for row in rows for key in row if key.startswith("plots/")} == {
        f"plots/{name}" for name in ("curve", "threshold", "matrix", "pca")
    }
    assert {record.metric.name: record.metric.step_metric for record in logged}["curve/dev_pair_f1"] == "curve/answers"
    config = {item.key: json.loads(item.value_json) for record in logged for item in record.run.config.update}
    assert config["active"]["strategy"] == "uncertainty"


def test_no_text_console_or_system_data_is_logged(run):
    kinds = {record.WhichOneof("record_type") for record in records(next(run.rglob("*.wandb")))}
    assert "history" in kinds and not kinds & {"output", "output_raw", "stats"}
    assert SECRET.lower() in (run / "model/model.json").read_text()
    files = [path for path in (run / "wandb").rglob("*") if path.is_file()]
    assert not any(SECRET.lower().encode() in path.read_bytes().lower() for path in files)
    assert not {"output.log", "requirements.txt", "wandb-metadata.json"} & {path.name for path in files}


def test_wandb_gets_the_plots_without_labels(run):
    for name, is_same in (("matrix", False), ("pca", False), ("threshold", True)):
        uploaded = next((run / "wandb").rglob(f"{name}_*.png"))
        assert (uploaded.read_bytes() == (run / f"{name}.png").read_bytes()) == is_same


def test_labels_are_only_in_the_labelled_figures_and_stay_text():
    document = Document.from_sentences("d", [[f"${SECRET}_$", "saw", "him", "there"]], [[(0, 1), (2, 3)], [(3, 4)]])
    model = small_model()
    plots = diagnose(model, [model.prepare(document)])
    for plot in (plots["matrix"], plots["pca"]):
        for figure, shows_text in ((plot.figure, True), (plot.without_text, False)):
            figure.draw_without_rendering()
            assert any(SECRET in str(part) for part in figure.findobj()) == shows_text
