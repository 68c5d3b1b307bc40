import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from corefnet import InputError, ModelError
from corefnet.model.base import Calibration
from corefnet.model.saving import load_model, read_description, save_model
from tests.helpers import ROOT, small_model, story


@pytest.fixture
def folder(tmp_path):
    save_model(small_model(), tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("kind", ["matrix", "ranking"])
def test_weights_and_thresholds_come_back(tmp_path, kind):
    model = small_model(kind)
    model.schemes[0].calibrations["gold"] = Calibration(0.61, 0.4, 7.0, -1.0)
    for _ in range(2):
        save_model(model, tmp_path / "model", overwrite=True)
    loaded = load_model(tmp_path / "model")
    assert loaded.schemes == model.schemes and [path.name for path in tmp_path.iterdir()] == ["model"]
    assert torch.equal(loaded(loaded.prepare(story())).links, model(model.prepare(story())).links)


def truncate(path):
    path.write_bytes(path.read_bytes()[:200])


def edit(**changes):
    return lambda path: path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("weights.safetensors", truncate, "weights.safetensors: the file is truncated"),
        ("weights.safetensors", Path.unlink, "is missing"),
        (
            "weights.safetensors",
            lambda path: path.write_bytes(path.read_bytes()[:-64] + bytes(63) + b"1"),
            "its checksum",
        ),
        ("model.json", truncate, "model.json: the file is truncated"),
        ("model.json", Path.unlink, "no corefnet model"),
        ("model.json", edit(format="other"), "another program wrote it"),
        ("model.json", edit(format_version=99), "version 99, which is newer"),
        ("model.json", edit(model={"kind": "matrix", "hidden_size": 32}), "do not fit together"),
        ("model.json", edit(model={"kind": "matrix", "hidden_size": 10**9}), "do not fit together"),
        ("model.json", edit(embedder={"kind": "os.system"}), 'kind "os.system", which corefnet does not have'),
        ("model.json", edit(schemes=[]), "do not fit together"),
    ],
)
def test_a_bad_model_folder_says_what_is_wrong(folder, name, damage, message):
    damage(folder / name)
    with pytest.raises(ModelError, match=message):
        load_model(folder)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_foreign_and_truncated_checkpoints(tmp_path):
    path = tmp_path / "x.ckpt"
    for content in ({"state_dict": {}}, {"corefnet": Touch(tmp_path / "ran")}):
        torch.save(content, path)
        with pytest.raises(ModelError, match="not a corefnet model"):
            load_model(path)
    assert not (tmp_path / "ran").exists()
    truncate(path)
    with pytest.raises(ModelError, match="truncated"):
        load_model(path)


def test_an_unknown_name_lists_the_released_models():
    with pytest.raises(ModelError, match="en, en-biomedical, en-fast, en-large, en-literary"):
        load_model("english")


def test_saving_never_replaces_other_files(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    (tmp_path / "model.json").write_text("{}")
    save_model(small_model(), tmp_path / "trained")
    for folder, overwrite in ((tmp_path, True), (tmp_path / "trained", False)):
        with pytest.raises(InputError, match="left alone"):
            save_model(small_model(), folder, overwrite=overwrite)
    assert (tmp_path / "thesis.txt").read_text() == "mine"


def test_an_artifact_and_a_hub_name_stand_for_a_folder(folder, monkeypatch):
    artifact = SimpleNamespace(digest="d", download=lambda root: shutil.copytree(folder, root))
    monkeypatch.setattr(
        "wandb.Api", lambda: SimpleNamespace(artifact=lambda name, type: {"lab/coref/model-1:best": artifact}[name])
    )
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda url, timeout: None)
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda name, revision, **_: {("lab/coref", "v2"): folder}[name, revision]
    )
    for name in ("lab/coref/model-1:best", "lab/coref@v2"):
        torch.testing.assert_close(load_model(name).state_dict(), load_model(folder).state_dict())


def test_a_model_saved_from_the_first_en_pins_its_encoder(tmp_path):
    assert not read_description("first-release/en")["embedder"].get("revision")
    save_model(load_model("first-release/en"), tmp_path)
    assert read_description(tmp_path)["embedder"]["revision"] == read_description("en")["embedder"]["revision"]


def test_a_copy_of_the_first_en_literary_keeps_the_weights_that_it_had():
    copy, first = load_model(ROOT / "tests/stored/first_literary"), load_model("first-release/en")
    torch.testing.assert_close(copy.state_dict(), first.state_dict())
