"""Copy a trained model into checkpoints/, and print the scores for its card. With no run, only print them."""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from omegaconf import OmegaConf

from corefnet import Document, Resolver
from corefnet.corpus import named
from corefnet.corpus.pronouns import read_cases
from corefnet.document.windows import opening
from corefnet.locations import CHECKPOINTS, CONF, cache_folder, data_folder
from corefnet.metrics import score_documents
from corefnet.metrics.pronouns import score_pronouns
from corefnet.model.embedders.transformer import TransformerEmbedder
from corefnet.model.saving import load_model, save_model

#: The corpora that each model is scored on, its own first.
CORPORA = {
    "en-fast": (named.ontogum, named.litbank),
    "en": (named.ontogum, named.litbank),
    "en-large": (named.ontogum, named.litbank),
    "en-literary": (named.litbank,),
    "en-biomedical": (named.craft,),
}


def copy_in(name: str, run: Path) -> None:
    model = load_model(run)
    model.choose_scheme(CORPORA[name][0]().scheme)
    with tempfile.TemporaryDirectory() as scratch:
        save_model(model, scratch)
        shutil.copytree(scratch, CHECKPOINTS / name, dirs_exist_ok=True)


def caching(name: str, scheme: str | None = None, precision: str = "auto") -> Resolver:
    resolver = Resolver.load(name, scheme=scheme, precision=precision)
    if isinstance(resolver.model.embedder, TransformerEmbedder):
        resolver.model.embedder.cache = cache_folder() / "features"
    return resolver


def parts(corpus: named.Corpus) -> Iterator[tuple[str, list[Document]]]:
    yield "all", corpus.test
    if corpus.name == "ontogum":
        seen = OmegaConf.load(CONF / "experiment/ranking_more_data.yaml").data.genres
        yield "genres in training", [document for document in corpus.test if named.genre(document) in seen]
        yield "other genres", [document for document in corpus.test if named.genre(document) not in seen]
    if corpus.name == "craft":
        yield "first 2,000 tokens", [opening(document, 2000) for document in corpus.test]


def print_scores(name: str, precision: str) -> None:
    for corpus in (load() for load in CORPORA[name]):
        resolver = caching(name, corpus.scheme, precision)
        for part, key in parts(corpus):
            for source in resolver.model.sources:
                response = resolver.resolve(key, gold_mentions=source == "gold")
                score = score_documents(key, response, corpus.keeps_singletons)["conll_f1"]
                print(f"{name} on {corpus.name} test, {part} ({len(key)} documents), {source} mentions: {score:.2f}")


def print_pronoun_scores(name: str, precision: str) -> None:
    for corpus in ("gap", "winobias"):
        named.download(corpus)
    files = [data_folder() / "gap/gap-validation.tsv", *sorted((data_folder() / "winobias").rglob("*.txt.dev"))]
    cases = [case for path in files for case in read_cases(path) or ()]
    responses = caching(name, None, precision).resolve([case.document for case in cases])
    for corpus, scores in score_pronouns(cases, responses).items():
        print(f"{name} on {corpus}:", ", ".join(f"{part} {score:.2f}" for part, score in scores.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=CORPORA)
    parser.add_argument("run", type=Path, nargs="?", help="the output folder of the model's release_ experiment")
    parser.add_argument("--precision", default="auto")
    options = parser.parse_args()
    if options.run:
        copy_in(options.name, options.run)
    print_scores(options.name, options.precision)
    print_pronoun_scores(options.name, options.precision)
