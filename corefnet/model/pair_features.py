"""The ranking model's view of an (anaphor, antecedent) pair, apart from their vectors."""

import torch
import torch.nn.functional as F
from torch import Tensor

from corefnet.language import english
from corefnet.model.device import constant, ranks
from corefnet.model.embedders.base import Inputs
from corefnet.model.mentions import MAX_WIDTH
from corefnet.model.surface import MentionStrings

PRONOUN_KINDS = len(english.PRONOUN_GROUPS) + 1
_TOKEN_GAPS = (2, 4, 8, 16, 32, 64, 128, 256, 512)
_MENTION_GAPS = (2, 3, 4, 6, 9, 16, 32, 64)
_SENTENCE_GAPS = (1, 2, 3, 6)
_QUOTATION_GAPS = (1, 2, 3, 5)
SURFACE_FEATURES = 14 + len(_TOKEN_GAPS + _MENTION_GAPS + _SENTENCE_GAPS + _QUOTATION_GAPS)


def pronoun_kinds(inputs: Inputs, mentions: Tensor) -> Tensor:
    """Each mention's agreement group, or 0 if it is no pronoun."""
    return inputs["pronoun"][mentions[:, 0]] * (mentions[:, 1] - mentions[:, 0] == 1)


def different_selves(inputs: Inputs, mentions: Tensor) -> Tensor:
    """``[mentions, mentions]``: both are a form of "I", from two different speakers."""
    speakers = inputs["speaker"][mentions[:, 0]] * (pronoun_kinds(inputs, mentions) == english.PRONOUN_GROUP["i"])
    return (speakers[:, None] > 0) & (speakers > 0) & (speakers[:, None] != speakers)


def padded_tokens(mentions: Tensor) -> tuple[Tensor, Tensor]:
    """``[mentions, MAX_WIDTH]``: each mention's first tokens, and which of those lie inside it."""
    tokens = mentions[:, :1] + torch.arange(MAX_WIDTH, device=mentions.device)
    return tokens.minimum(mentions[:, 1:] - 1), tokens < mentions[:, 1:]


def word_overlap(inputs: Inputs, tokens: Tensor, inside: Tensor) -> Tensor:
    """``[i, j]``: the share of mention i's content words that mention j has too."""
    content = (inputs["content"][tokens] * inside).float()
    columns, words = ranks(inputs["code"][tokens] * (content > 0), most=len(inputs["code"]) + 1)
    bags = content.new_zeros(len(tokens), words).scatter_add_(1, columns, content).clamp(max=1)
    return bags @ bags.T / bags.sum(1, keepdim=True).clamp(min=1)


def surface_features(
    inputs: Inputs, mentions: Tensor, strings: MentionStrings, overlap: Tensor, antecedents: Tensor
) -> Tensor:
    """``[anaphors, antecedents, SURFACE_FEATURES]``"""
    start, end = mentions.unbind(1)
    pronouns, speakers, quotations = (
        pronoun_kinds(inputs, mentions),
        inputs["speaker"][start],
        inputs["quotation"][start],
    )

    def equal(values: Tensor) -> Tensor:
        return values[:, None] == values[antecedents]

    def steps(values: Tensor, gaps: tuple[int, ...]) -> Tensor:
        return (values[:, None] - values[antecedents])[..., None] >= constant(gaps, values.device)

    both_pronouns = (pronouns[:, None] > 0) & (pronouns[antecedents] > 0)
    both_spoken = (speakers[:, None] > 0) & (speakers[antecedents] > 0)
    flags = [
        equal(strings.code),
        equal(strings.content_code),
        equal(strings.head_code),
        equal(inputs["code"][start]),
        equal(inputs["code"][end - 1]),
        equal(strings.head),
        start[:, None] < end[antecedents],
        both_pronouns & equal(pronouns),
        both_pronouns & ~equal(pronouns),
        both_spoken & equal(speakers),
        both_spoken & ~equal(speakers),
        ~equal(quotations % 2),
    ]
    gaps = [
        steps(inputs["position"][start] if "position" in inputs else start, _TOKEN_GAPS),
        steps(torch.arange(len(start), device=start.device), _MENTION_GAPS),
        steps(inputs["sentence"][start], _SENTENCE_GAPS),
        steps(quotations, _QUOTATION_GAPS),
    ]
    shares = torch.stack([overlap.gather(1, antecedents), overlap.T.gather(1, antecedents)], dim=-1)
    return torch.cat([torch.stack(flags, dim=-1) * 2.0, 2 * shares, torch.cat(gaps, dim=-1) * 0.5], dim=-1)


def attention_features(attention: Tensor, mentions: Tensor, heads: Tensor, antecedents: Tensor) -> Tensor:
    """``[anaphors, antecedents, channels]``: the strongest attention between the pair's first and head words."""
    reach = attention.shape[1]
    rows = attention.flatten(0, 1)
    strongest = rows.new_zeros(*antecedents.shape, rows.shape[1])
    for later in (heads, mentions[:, 0]):
        for before in (heads, mentions[:, 0]):
            gap = later[:, None] - before[antecedents]
            found = F.embedding(later[:, None] * reach + gap.clamp(0, reach - 1), rows)
            strongest = strongest.maximum(found * ((gap > 0) & (gap < reach))[..., None])
    return strongest / 48
