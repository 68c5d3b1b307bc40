"""Dev scores of models on CRAFT and on OntoGUM: what continuing en in a new domain gains there, and loses at home."""

import argparse

from release import caching

from corefnet.corpus import named
from corefnet.document.windows import opening
from corefnet.metrics import score_documents

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", metavar="MODEL", help="en, or a run of experiment=continue_on_craft")
    models = parser.parse_args().models
    keys = {
        "CRAFT dev, first 2,000 tokens": [opening(document, 2000) for document in named.craft().dev],
        "OntoGUM dev": named.ontogum().dev,
    }
    for model in models:
        resolver = caching(model)
        for name, key in keys.items():
            score = score_documents(key, resolver.resolve(key), False)["conll_f1"]
            print(f"{model} on {name}: CoNLL F1 {score:.2f}, predicted mentions, singletons dropped", flush=True)
