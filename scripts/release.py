"""Copy a trained model into checkpoints/, and print the scores for its card. With no run, only print them."""

import argparse
import json
import shutil
from pathlib import Path

from omegaconf import OmegaConf

from corefnet import Resolver
from corefnet.corpus import named
from corefnet.locations import CHECKPOINTS, CONF, cache_folder
from corefnet.metrics import score_documents
from corefnet.model.embedders.transformer import TransformerEmbedder
from corefnet.model.saving import DESCRIPTION, WEIGHTS


def copy_in(name: str, run: Path) -> None:
    (CHECKPOINTS / name).mkdir(exist_ok=True)
    for file in (DESCRIPTION, WEIGHTS):
        shutil.copyfile(run / "model" / file, CHECKPOINTS / name / file)
    if name == "en":
        literary = json.loads((run / "model" / DESCRIPTION).read_text()) | {
            "default_scheme": "litbank",
            "weights_of": "en",
        }
        (CHECKPOINTS / "en-literary").mkdir(exist_ok=True)
        (CHECKPOINTS / "en-literary" / DESCRIPTION).write_text(json.dumps(literary, indent=1) + "\n")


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
