"""How many of a model's replacements are right, and whether its confidences hold, on OntoGUM's and LitBank's dev.

A replacement is right if the pronoun's gold cluster has a mention with the head word of the name that was put in.
"""

import argparse
from collections import defaultdict

from release import caching

from corefnet import Span
from corefnet.corpus import named
from corefnet.document.document import MIN_CONFIDENCE
from corefnet.language import english
from corefnet.language.rewriting import REPLACED, Rewriter
from corefnet.model.confidence import Judge, anchor_of


def check(model: str) -> None:
    for corpus in (named.ontogum(), named.litbank()):
        resolver = caching(model, corpus.scheme)
        replacements, links, pronouns = [], defaultdict(list), 0
        for gold, found in zip(corpus.dev, resolver.resolve(corpus.dev), strict=True):
            judge, common = Judge(gold), english.common_words(gold.tokens)
            pronouns += sum(token.lower() in REPLACED for token in gold.tokens)
            rewriter = Rewriter(found.text, found.tokens, found.offsets, found.cluster_spans, lambda *_: True)
            for pronoun in (Span(at, at + 1) for at in rewriter.replaced):
                replacements.append(
                    (found.confidences[pronoun], judge(pronoun, Span(*rewriter.sources[pronoun.start])))
                )
            for cluster in found.cluster_spans:
                anchor = anchor_of(found, cluster, common)
                for span in set(cluster) - {anchor}:
                    links[round(found.confidences[span], 1)].append(judge(span, anchor))
        print(f"{model} on {corpus.name} dev, predicted mentions, {pronouns} third-person pronouns")
        for least in sorted({0, 0.5, 0.7, 0.8, 0.85, 0.9, 0.95, MIN_CONFIDENCE}):
            made = [is_right for confidence, is_right in replacements if confidence >= least]
            print(f"  from {least}: {len(made) / pronouns:.1%} replaced, {sum(made) / max(len(made), 1):.1%} right")
        shares = (f"{near}: {sum(each) / len(each):.0%} of {len(each)}" for near, each in sorted(links.items()))
        print("  links that are right, by confidence:", ", ".join(shares))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="en")
    check(parser.parse_args().model)
