import os
import subprocess
import sys
import zipfile

from tests.helpers import QUICK, ROOT


def test_the_wheel_is_complete_and_trains_from_another_folder(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site = tmp_path / "site"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    for name in ("en", "en-fast", "en-large", "en-literary", "en-biomedical", "first-release/en"):
        assert (site / "corefnet/checkpoints" / name / "weights.safetensors").is_file()
    script = "import sys, corefnet.locations as at, corefnet.cli.main as cli; print(at.CONF); sys.exit(cli.main())"
    command = [sys.executable, "-c", script, "train", "active=inertial", "active.rounds=1", *QUICK]
    result = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, capture_output=True, text=True
    )
    assert result.returncode == 0 and result.stdout.startswith(str(site / "corefnet/conf")), result.stderr


def test_the_gpu_tests_are_collected_without_the_other_libraries():
    blocked = ("hydra", "omegaconf", "gensim", "wandb", "spacy", "transformers", "pydantic", "hypothesis", "udapi")
    # Lightning goes first, because it imports some of these if it finds them installed.
    script = (
        f"import sys, pytest, pytorch_lightning; sys.modules.update(dict.fromkeys({blocked})); sys.exit(pytest.main())"
    )
    command = [
        sys.executable,
        "-c",
        script,
        "-m",
        "cuda",
        "--collect-only",
        "-q",
        "--disable-plugin-autoload",
    ]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0 and "test_every_strategy_selects_the_same" in result.stdout, result.stderr
