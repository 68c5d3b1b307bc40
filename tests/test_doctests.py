import doctest
import importlib
import re
import subprocess
import sys

import pytest

from tests.helpers import ROOT


@pytest.mark.parametrize("name", ["document.document", "language.english", "metrics.counts", "metrics.metric"])
def test_examples_in_docstrings_hold(name):
    result = doctest.testmod(importlib.import_module(f"corefnet.{name}"))
    assert result.attempted and not result.failed


def test_the_commands_that_open_the_manual_print_what_it_shows(tmp_path):
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/resolving.md").read_text(), re.DOTALL)
    lines = "".join(blocks).splitlines()
    commands = [line[2:] for line in lines if line.startswith("$ ")]
    script = "\n".join([f'corefnet() {{ "{sys.executable}" -m corefnet "$@"; }}', *commands])
    printed = subprocess.run(["bash", "-ec", script], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert len(blocks) == 3 and printed.split() == " ".join(line for line in lines if not line.startswith("$ ")).split()
