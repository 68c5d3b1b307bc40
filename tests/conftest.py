import os
import shutil
import signal
from pathlib import Path

import pytest

# Before anything imports torch or wandb, and inherited by every command that a test starts.
os.environ.update(OMP_NUM_THREADS="1", WANDB_MODE="offline", WANDB_ERROR_REPORTING="false", WANDB__DISABLE_STATS="true")
# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_ignore_collect(collection_path, config):
    """The GPU tests must run where only torch and Lightning are installed, so nothing else is even imported."""
    is_other = Path(__file__).parent in collection_path.parents and collection_path.name != "test_cuda.py"
    return True if config.option.markexpr == "cuda" and is_other else None


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    for name in (
        "COREFNET_CACHE",
        "COREFNET_DATA",
        "GENSIM_DATA_DIR",
        "WANDB_CACHE_DIR",
        "WANDB_CONFIG_DIR",
        "WANDB_DATA_DIR",
    ):
        os.environ[name] = str(folder / name.lower())
    yield
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def reference():
    """The folder of corpora, vectors and scorer cases that are not part of the project."""
    if not os.environ.get("COREFNET_REFERENCE"):
        pytest.skip("COREFNET_REFERENCE is not set; see docs/development.md")
    return Path(os.environ["COREFNET_REFERENCE"]).resolve()


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command in this process, from an empty folder."""
    from corefnet.cli.main import main
    from tests.helpers import Outcome

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A folder with a small random BERT, so that the encoder's plumbing is tested without the hub."""
    import string

    import torch
    import transformers

    folder = tmp_path_factory.mktemp("encoder")
    letters = string.ascii_lowercase + string.digits
    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *letters,
        *".,?",
        *(f"##{letter}" for letter in letters),
        "the",
        "she",
        "it",
    ]
    transformers.BertTokenizer(vocab={piece: row for row, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}
    transformers.BertModel(
        transformers.BertConfig(vocab_size=len(pieces), max_position_embeddings=96, **sizes)
    ).save_pretrained(folder)
    return folder
