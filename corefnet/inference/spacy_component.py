"""``nlp.add_pipe("corefnet")``. spaCy imports this module for every pipeline, so it loads nothing until asked."""

from dataclasses import replace
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup

from corefnet.corpus.text import from_offsets


class CorefComponent:
    """Fills ``doc.spans`` with a group for each cluster: ``coref_clusters_1``, ``coref_clusters_2`` and so on.

    A group's ``attrs["confidences"]`` holds one number for each of its spans.
    """

    def __init__(self, prefix: str, **loading: Any) -> None:
        from corefnet.inference.resolver import Resolver

        self.resolver, self.prefix = Resolver.load(**loading), prefix

    def __call__(self, doc: Doc) -> Doc:
        words = [token for token in doc if not token.is_space]
        document = from_offsets(doc.text, [(token.idx, token.idx + len(token)) for token in words], "text")
        if words and doc.has_annotation("SENT_START") and len(doc) > 1:
            numbers = [number for number, sentence in enumerate(doc.sents) for token in sentence if not token.is_space]
            ends = [end for end in range(1, len(words)) if numbers[end] != numbers[end - 1]]
            document = replace(document, sentence_ends=(*ends, len(words)))
        for stale in [key for key in doc.spans if key.startswith(f"{self.prefix}_")]:
            del doc.spans[stale]
        for number, cluster in enumerate(self.resolver.resolve(document).clusters, start=1):
            name = f"{self.prefix}_{number}"
            spans = [doc[words[mention.span.start].i : words[mention.span.end - 1].i + 1] for mention in cluster]
            attributes = {"confidences": [mention.confidence for mention in cluster]}
            doc.spans[name] = SpanGroup(doc, name=name, spans=spans, attrs=attributes)
        return doc


@Language.factory(
    "corefnet",
    default_config={"model": "en", "device": "auto", "scheme": None, "precision": "auto", "prefix": "coref_clusters"},
    assigns=["doc.spans"],
)
def make_component(
    nlp: Language, name: str, model: str, device: str, scheme: str | None, precision: str, prefix: str
) -> CorefComponent:
    return CorefComponent(prefix, model=model, device=device, scheme=scheme, precision=precision)
