"""Copy a trained model into checkpoints/, and print the scores for its card. With no run, only print them."""

import argparse
import shutil
import tempfile
from pathlib import Path

from omegaconf import OmegaConf

from corefnet import Resolver
from corefnet.corpus import named
from corefnet.locations import CHECKPOINTS, CONF, cache_folder
from corefnet.metrics import score_documents
from corefnet.model.embedders.transformer import TransformerEmbedder
from corefnet.model.saving import load_model, save_model


def copy_in(name: str, run: Path) -> None:
    model = load_model(run)
    for own, scheme in ((name, "ontonotes"), *[("en-literary", "litbank")] * (name == "en")):
        model.choose_scheme(scheme)
        with tempfile.TemporaryDirectory() as scratch:
            save_model(model, scratch)
            shutil.copytree(scratch, CHECKPOINTS / own, dirs_exist_ok=True)


def print_scores(name: str, precision: str) -> None:
    seen = OmegaConf.load(CONF / "experiment/release_en.yaml").data.genres
    for corpus in (named.ontogum(), named.litbank()):
        resolver = Resolver.load(name, scheme=corpus.scheme, precision=precision)
        if isinstance(resolver.model.embedder, TransformerEmbedder):
            resolver.model.embedder.cache = cache_folder() / "features"
        parts = {"all": corpus.test}
        if corpus.name == "ontogum":
            parts["genres in training"] = [document for document in corpus.test if named.genre(document) in seen]
            parts["other genres"] = [document for document in corpus.test if named.genre(document) not in seen]
        for part, key in parts.items():
            responses = (resolver.resolve(key, gold_mentions=gold) for gold in (False, True))
            predicted, gold = (score_documents(key, each, corpus.keeps_singletons)["conll_f1"] for each in responses)
            print(
                f"{name} on {corpus.name} test, {part} ({len(key)} documents): predicted {predicted:.2f}, gold "
                f"{gold:.2f}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=("en", "en-fast"))
    parser.add_argument(
        "run", type=Path, nargs="?", help="the output folder of experiment=release_en or release_en_fast"
    )
    parser.add_argument("--precision", default="float32")
    options = parser.parse_args()
    if options.run:
        copy_in(options.name, options.run)
    print_scores(options.name, options.precision)
