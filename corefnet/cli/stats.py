"""Count the documents, tokens, mentions and clusters of a corpus."""

import argparse
import json

from corefnet.cli.options import add_reading, reading_of
from corefnet.corpus.formats import documents_in


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="files, folders or globs")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_reading(parser)


def run(options: argparse.Namespace) -> None:
    counts = dict.fromkeys(("documents", "sentences", "tokens", "mentions", "clusters", "singletons"), 0)
    for document in list(documents_in(options.files, reading_of(options))):
        clusters = document.cluster_spans or ()
        counts["documents"] += 1
        counts["sentences"] += len(document.sentence_ends)
        counts["tokens"] += len(document.tokens)
        counts["mentions"] += len(document.mentions)
        counts["clusters"] += len(clusters)
        counts["singletons"] += sum(len(cluster) == 1 for cluster in clusters)
    print(json.dumps(counts) if options.json else "\n".join(f"{name:11}{count:>11,}" for name, count in counts.items()))
