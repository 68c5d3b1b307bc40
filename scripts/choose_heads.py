"""Find the attention heads of an encoder that best predict antecedents, for embeddings.heads.

A linear ranker sees every head's attention between gold mentions in the opening of some LitBank fold 0 and OntoGUM
training documents. A group lasso drops heads in steps.
"""

import argparse
import math
import random

import torch

from corefnet import Document, Span
from corefnet.corpus import named
from corefnet.document.closure import relations
from corefnet.model.embedders.encoder import Encoder, load_encoder, markers, pieces_of
from corefnet.model.embedders.precision import quickest
from corefnet.model.embedders.transformer import ATTENTION_REACH

CANDIDATES, TOKENS, OTHER_FEATURES = 24, 380, 5


@torch.no_grad()
def rankings(encoder: Encoder, document: Document) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """For each anaphor, its nearest candidates' features and which are right."""
    pieces = pieces_of(document, encoder.tokeniser)[:TOKENS]
    opening, closing = markers(encoder.tokeniser)
    while sum(map(len, pieces)) > 510:
        pieces.pop()
    document = document.excerpt(Span(0, len(pieces)))
    spans, same = document.mentions, relations(document)
    if len(spans) < 3:
        return []
    owners = torch.tensor(
        [-1] * len(opening) + [token for token, ids in enumerate(pieces) for _ in ids] + [-1] * len(closing)
    )
    members = torch.stack([(owners >= start) & (owners < end) for start, end in spans]).float()
    ids = torch.tensor([opening + [piece for token in pieces for piece in token] + closing])
    maps = torch.cat(encoder.network(ids, output_attentions=True).attentions, dim=1)[0].float()
    attention = (members / members.sum(1, keepdim=True) @ maps @ members.T).sqrt()
    found = []
    for i, anaphor in enumerate(spans):
        near = [j for j in reversed(range(i)) if spans[j].end <= anaphor.start < spans[j].start + ATTENTION_REACH][
            :CANDIDATES
        ]
        features, right = (
            torch.zeros(CANDIDATES, 2 * len(maps) + OTHER_FEATURES),
            torch.zeros(CANDIDATES, dtype=torch.bool),
        )
        for rank, j in enumerate(near):
            start, end = spans[j]
            match = document.tokens[anaphor.end - 1].lower() == document.tokens[end - 1].lower()
            other = torch.tensor([match, math.log1p(rank), math.log(anaphor.start - start), math.log(end - start), 1])
            features[rank], right[rank] = torch.cat([attention[:, i, j], attention[:, j, i], other]), bool(same[i, j])
        if near:
            found.append((features, right))
    return found


def rank_heads(features: torch.Tensor, right: torch.Tensor, heads: list[int], penalty: float) -> list[int]:
    total = (features.shape[-1] - OTHER_FEATURES) // 2
    real = features[..., -1] > 0
    inputs = features[..., [*heads, *(head + total for head in heads), *range(2 * total, features.shape[-1])]]
    inputs[..., :-1] /= inputs[real].std(0)[:-1].clamp(min=0.02)
    allowed = torch.cat([right, ~right.any(1, keepdim=True)], dim=1)
    weights = torch.zeros(inputs.shape[-1], requires_grad=True)
    optimiser = torch.optim.Adam([weights], 0.05)
    for _ in range(200):
        logits = torch.nn.functional.pad((inputs @ weights).masked_fill(~real, -1e4), (0, 1))
        sizes = (weights[:-OTHER_FEATURES].view(2, -1).square().sum(0) + 1e-6).sqrt()
        optimiser.zero_grad()
        (-(logits.softmax(1) * allowed).sum(1).log().mean() + penalty * sizes.sum()).backward()
        optimiser.step()
    print(
        f"{len(heads)} heads: {allowed.gather(1, logits.argmax(1, keepdim=True)).float().mean():.1%} of "
        "antecedents right"
    )
    return [heads[index] for index in sizes.argsort(descending=True)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="FacebookAI/roberta-base")
    parser.add_argument("--depth", type=int, default=9)
    options = parser.parse_args()
    encoder = load_encoder(options.name, options.depth, attention=True, final_norm=False)
    if quickest(torch.device("cpu")) == "bfloat16":
        encoder.network.bfloat16()
    documents = named.litbank().train[:50] + random.Random(0).sample(named.ontogum().train, 70)
    features, right = map(
        torch.stack, zip(*(each for document in documents for each in rankings(encoder, document)), strict=True)
    )
    per_layer = encoder.network.config.num_attention_heads
    heads = list(range(options.depth * per_layer))
    for kept in (48, 24, 16):
        heads = rank_heads(features, right, heads, penalty=0.004)[:kept]
    print("embeddings.heads=" + str([[head // per_layer + 1, head % per_layer] for head in heads]).replace(" ", ""))
