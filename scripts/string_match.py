"""The baseline for gold mentions: mentions with the same lower-cased words corefer."""

from corefnet import Document
from corefnet.corpus import named
from corefnet.metrics import score_documents


def by_string(document: Document) -> Document:
    clusters: dict[str, list] = {}
    for span in document.mentions:
        clusters.setdefault(" ".join(document.words(span)).lower(), []).append(span)
    return document.with_clusters(clusters.values())


if __name__ == "__main__":
    for corpus in (named.litbank(), named.ontogum()):
        scores = score_documents(
            corpus.test, [by_string(document) for document in corpus.test], corpus.keeps_singletons
        )
        print(f"{corpus.name}, test, gold mentions: CoNLL F1 {scores['conll_f1']:.2f}")
