import doctest
import importlib

import pytest


@pytest.mark.parametrize("name", ["document.document", "language.english", "metrics.counts", "metrics.metric"])
def test_examples_in_docstrings_hold(name):
    result = doctest.testmod(importlib.import_module(f"corefnet.{name}"))
    assert result.attempted and not result.failed
