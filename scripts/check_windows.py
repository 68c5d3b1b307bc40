"""What a model loses on LitBank when it reads each document in windows of a quarter of its length."""

import argparse

from release import caching

from corefnet.corpus import named
from corefnet.document.windows import overlapping
from corefnet.inference.prediction import OVERLAP_TOKENS, predict_in_windows
from corefnet.metrics import score_documents

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=("dev", "test"))
    parser.add_argument("--model", default="en")
    options = parser.parse_args()
    key, resolver = getattr(named.litbank(), options.split), caching(options.model, "litbank")
    windowed = []
    for document in key:
        size = len(document.tokens) // 4
        windows = overlapping(document, size, min(OVERLAP_TOKENS, size // 4), with_mentions=False)
        windowed.append(predict_in_windows(resolver.model, document, windows, "predicted"))
    for name, response in (("whole", resolver.resolve(key)), ("in windows", windowed)):
        print(f"{name}: CoNLL F1 {score_documents(key, response)['conll_f1']:.2f}, predicted mentions, singletons kept")
