import shutil
import socket
import subprocess
import sys

import pytest
import safetensors.torch
import torch

from corefnet import ConfigError, Document, ModelError
from corefnet.model.embedders import encoder, precision
from corefnet.model.embedders.precision import Int8Linear
from corefnet.model.embedders.subwords import SubwordEmbedder
from corefnet.model.embedders.transformer import TransformerEmbedder, TransformerSettings
from corefnet.model.saving import load_model, save_model
from tests.helpers import SAMPLE, small_model, story


def embedder(folder, **settings):
    return TransformerEmbedder(TransformerSettings(str(folder), **settings)).eval()


@pytest.mark.parametrize("sentence_ends", [(500,), tuple(range(5, 501, 5))])
def test_windows_own_every_token_once_and_fit(sentence_ends):
    lengths = [1 + index * 7 % encoder.MAX_PIECES for index in range(500)]
    windows = encoder.plan_windows(lengths, sentence_ends, size=62, overlap=31)
    assert [token for window in windows for token in range(window.start, window.end)] == list(range(500))
    assert all(sum(lengths[window.context : window.end]) <= 62 for window in windows)


def test_every_token_gets_a_vector_however_odd(tiny_encoder):
    tokens = ["word", "x" * 5000, "\u200b", "[SEP]", "😀", "\ud800"] * 40
    model = embedder(tiny_encoder, heads=((1, 0),))
    vectors, attention = model(model.prepare(Document.from_sentences("d", [tokens])))
    assert vectors.shape == (240, 16) and vectors.isfinite().all() and (vectors.std(1) > 0).all()
    assert attention.shape == (240, 128, 2)
    assert (
        model.encoder.tokeniser.sep_token_id
        not in encoder.pieces_of(Document.from_sentences("d", [tokens]), model.encoder.tokeniser)[3]
    )


def test_vectors_and_attention_are_the_encoders_own(tiny_encoder):
    model = embedder(tiny_encoder, layers=(2,), heads=((2, 1),))
    vectors, attention = model(model.prepare(Document.from_sentences("d", [["she", "ab", "it"]])))
    output = model.encoder.network(**model.encoder.tokeniser("she ab it", return_tensors="pt"), output_attentions=True)
    hidden, maps = output.last_hidden_state[0], output.attentions[1][0, 1]
    torch.testing.assert_close(vectors, torch.stack([hidden[1], hidden[2:4].mean(0), hidden[4]]), atol=2e-3, rtol=2e-3)
    expected = torch.stack([maps[4, 2:4].sum(), maps[2:4, 4].mean()]).sqrt()
    torch.testing.assert_close(attention[2, 1] / 255, expected, atol=3e-3, rtol=0)


def test_a_second_run_skips_the_encoder(tiny_encoder, tmp_path):
    first, second = embedder(tiny_encoder), embedder(tiny_encoder)
    fresh = first.prepare(story())
    first.cache = second.cache = tmp_path
    first.prepare(story())
    second.encoder.network = None
    assert torch.equal(second.prepare(story())["states"], fresh["states"])
    next(tmp_path.iterdir()).write_bytes(b"damaged")
    assert torch.equal(first.prepare(story())["states"], fresh["states"])


@pytest.mark.parametrize("tune", ["frozen", "lora", "full"])
def test_tuning_changes_the_encoder_and_survives_saving(tiny_encoder, tmp_path, tune):
    model = small_model("ranking", embedder(tiny_encoder, tune=tune))
    example = model.prepare(SAMPLE.train[0])
    before = model.embedder(example.inputs).vectors
    model.train().loss(example).backward()
    torch.optim.SGD(model.parameters(), 0.1).step()
    assert torch.equal(model.eval().embedder(example.inputs).vectors, before) == (tune == "frozen")
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    torch.testing.assert_close(loaded(loaded.prepare(SAMPLE.train[0])).links, model(example).links)


def test_a_changed_encoder_is_noticed_and_a_bundled_one_needs_no_original(tiny_encoder, tmp_path):
    copy = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    model = small_model("ranking", embedder(copy))
    save_model(model, tmp_path / "plain")
    save_model(model, tmp_path / "bundled", with_encoder=True)
    weights = safetensors.torch.load_file(tiny_encoder / "model.safetensors")
    weights["embeddings.word_embeddings.weight"] = weights["embeddings.word_embeddings.weight"] + 0.01
    (copy / "model.safetensors").unlink()
    safetensors.torch.save_file(weights, copy / "model.safetensors")
    with pytest.raises(ModelError, match=r"has changed .* checksum"):
        load_model(tmp_path / "plain")
    save_model(load_model(tmp_path / "bundled"), tmp_path / "continued")
    assert load_model(tmp_path / "continued").embedder.settings == model.embedder.settings


@pytest.mark.parametrize("settings", [{"layers": (9,)}, {"layers": (0,)}, {"heads": ((1, 2),)}])
def test_layers_and_heads_must_exist(tiny_encoder, settings):
    with pytest.raises(ConfigError, match=r"embeddings\.layers"):
        embedder(tiny_encoder, **settings)


def test_a_distilled_table_needs_no_encoder(tiny_encoder, tmp_path):
    copy = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    model = small_model("ranking", SubwordEmbedder.distil(str(copy), 8))
    save_model(model, tmp_path / "model")
    shutil.rmtree(copy)
    loaded = load_model(tmp_path / "model")
    torch.testing.assert_close(loaded(loaded.prepare(story())).links, model(model.prepare(story())).links)


def test_an_encoder_from_the_hub_by_name():
    model = embedder("sentence-transformers/all-MiniLM-L6-v2")
    vectors = model(model.prepare(Document.from_sentences("d", [["cat", "kitten", "because"]]))).vectors
    similarity = torch.cosine_similarity(vectors[:1], vectors[1:])
    assert model.layers == (2, 4) and similarity[0] > similarity[1]


def test_without_the_hub_en_fails_and_names_en_fast(tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
        command = [sys.executable, "-m", "corefnet", "resolve", "-"]
        result = subprocess.run(command, input="Hi", capture_output=True, text=True, timeout=120)
    assert result.returncode == 1 and '"en-fast"' in result.stderr and "Traceback" not in result.stderr


def test_an_encoder_without_its_tokeniser_files_is_refused(tiny_encoder, tmp_path):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(tiny_encoder / name, tmp_path)
    with pytest.raises(ModelError, match="tokeniser files are missing"):
        TransformerEmbedder(TransformerSettings(str(tmp_path)))


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_fewer_bits_give_nearly_the_same_features_and_their_own_cache(tiny_encoder, tmp_path, precision):
    embedder = TransformerEmbedder(TransformerSettings(str(tiny_encoder)))
    embedder.cache = tmp_path
    exact = embedder.prepare(SAMPLE.train[0])["states"]
    embedder.use_precision(precision)
    rounded = embedder.prepare(SAMPLE.train[0])["states"]
    assert 0 < (rounded - exact).abs().max() < 0.1


@pytest.mark.parametrize("hidden", ["nothing", "avx512_vnni", "avx2"])
def test_int8_is_not_swamped_by_a_few_large_channels(hidden, monkeypatch):
    has = precision._cpu_has
    monkeypatch.setattr(precision, "_cpu_has", lambda name: name != hidden and has(name))
    torch.manual_seed(0)
    linear, values = torch.nn.Linear(256, 64), torch.randn(2, 30, 256)
    with torch.no_grad():
        values[..., :2] *= 500
        linear.weight[:, :2] = 0
        assert (Int8Linear(linear)(values) - linear(values)).abs().max() < 0.03


def test_the_packed_roberta_gives_the_librarys_own_features():
    name, layers, heads = "FacebookAI/roberta-base", (1, 2), ((2, 7),)
    general = encoder.load_encoder(name, 2, attention=True)
    packed = encoder.load_packed(encoder.pinned_folder(name, None, None), 2)
    windows = [
        torch.tensor(general.tokeniser(text)["input_ids"]) for text in ("She sold it.", "Mara misses her boat </s> now")
    ]
    torch.testing.assert_close(
        packed.run(windows, layers, heads), general.run(windows, layers, heads), atol=1e-4, rtol=1e-4
    )
    document = Document.from_sentences("d", [["Zoé", "'s", "</s>", "😀"]])
    assert packed.checksum == general.checksum
    assert encoder.pieces_of(document, packed.tokeniser) == encoder.pieces_of(document, general.tokeniser)


def test_an_encoder_that_does_not_fit_its_class_is_refused(tiny_encoder, tmp_path):
    copy = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    weights = safetensors.torch.load_file(tiny_encoder / "model.safetensors")
    (copy / "model.safetensors").unlink()
    safetensors.torch.save_file(
        {name.replace("layer.0", "block.0"): each for name, each in weights.items()}, copy / "model.safetensors"
    )
    with pytest.raises(ModelError, match="does not fit its class"):
        embedder(copy)


def test_t5_gets_natural_text_and_no_final_norm_by_accident():
    model = embedder("google-t5/t5-small", layers=(2,))
    tokeniser, document = model.encoder.tokeniser, Document.from_sentences("d", [["Her", "boat", ",", "sadly", "."]])
    natural = tokeniser("Her boat, sadly.", return_tensors="pt")["input_ids"]
    assert model._windows(document)["pieces"].tolist() == natural[0, :-1].tolist()
    assert tokeniser.eos_token_id not in model._windows(Document.from_sentences("d", [["a", "</s>"]]))["pieces"]
    whole = encoder.load_encoder("google-t5/t5-small", 6, attention=False).network(natural, output_hidden_states=True)
    torch.testing.assert_close(model.encoder.run([natural[0]], (2,), ())[0][0][:, 0], whole.hidden_states[2][0])
    with pytest.raises(ConfigError, match="T5"):
        model.use_precision("int8")
