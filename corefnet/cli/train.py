"""Train a model, with or without active learning. Takes Hydra overrides; see "corefnet train --help"."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from corefnet.cli.options import score_table

if TYPE_CHECKING:
    from omegaconf import DictConfig


def run(arguments: Sequence[str]) -> None:
    from corefnet.cli.launch import launch

    launch("train", _task, arguments)


def _task(config: "DictConfig") -> None:
    from corefnet.cli.projects import project_source
    from corefnet.runs.train import train

    trained = train(config, project_source(config))
    if trained is None:
        return
    metrics = trained.metrics
    shown = "test" if metrics["test"] else "dev"
    if metrics[shown]:
        print(f"\n{shown.capitalize()} scores\n{score_table(metrics[shown])}\n")
    for entry in (metrics, *metrics.get("also", ())):
        scores = ", ".join(f"{split} {entry[split]['conll_f1']:.2f}" for split in ("dev", "test") if entry[split])
        singletons = "kept" if entry["singletons"] == "keep" else "dropped"
        if scores:
            print(f"CoNLL F1 on {entry['corpus']}, {entry['mentions']} mentions, singletons {singletons}: {scores}")
    print(f"The model is in {trained.folder / 'model'}")
