"""Resolved text: third-person pronouns replaced by the best name of their cluster."""

from collections.abc import Sequence

from corefnet.language import english

Bounds = tuple[int, int]

# First- and second-person pronouns stay, since a name would break their verbs, and so do reflexives.
_REPLACED = frozenset({"he", "him", "his", "she", "her", "hers", "it", "its", "they", "them", "their", "theirs"})
_POSSESSIVE = frozenset({"his", "hers", "its", "their", "theirs"})
_ENDS_A_NAME = english.RELATIVES | {"(", ";", ":", "--", "—"}
_CONTRACTIONS = {"re": " are", "ve": " have", "ll": " will"}
_DEEPEST_NESTING = 3


def resolve_pronouns(
    text: str, tokens: Sequence[str], offsets: Sequence[Bounds], clusters: Sequence[Sequence[Bounds]]
) -> str:
    return _Rewriter(text, tokens, offsets, clusters).rewritten()


def _before_asides(words: Sequence[str]) -> int:
    """How many words of a phrase come before a clause or an apposition. A comma in a list ends nothing."""
    lowered = [word.lower() for word in words]
    for at in range(1, len(words)):
        following = lowered[at + 1 :]
        is_aside = bool(following) and following[0] in english.RELATIVES | english.DETERMINERS
        is_list = bool(following) and following[0] not in english.RELATIVES and bool({"and", "or"} & set(following))
        if lowered[at] in _ENDS_A_NAME or (lowered[at] == "," and (not following or (is_aside and not is_list))):
            return at
    return len(words)


class _Rewriter:
    def __init__(
        self, text: str, tokens: Sequence[str], offsets: Sequence[Bounds], clusters: Sequence[Sequence[Bounds]]
    ) -> None:
        self.text, self.tokens, self.offsets = text, tokens, offsets
        self.phrase_starts = {start for cluster in clusters for start, end in cluster if end - start > 1}
        self.mention_starts = {start for cluster in clusters for start, _ in cluster}
        #: For each pronoun to replace, the tokens that name its entity.
        self.names: dict[int, Bounds] = {}
        for cluster in clusters:
            pronouns = {start for start, end in cluster if end - start == 1 and tokens[start].lower() in _REPLACED}
            name = self._best_name(cluster, pronouns) if pronouns else None
            if name:
                self.names |= dict.fromkeys(pronouns, name)
        # "His wife" and "her husband" would name each other for ever.
        finite = {name for name in set(self.names.values()) if self._bottoms_out(name, _DEEPEST_NESTING)}
        self.names = {pronoun: name for pronoun, name in self.names.items() if name in finite}

    def _bottoms_out(self, name: Bounds, depth: int) -> bool:
        nested = {self.names[token] for token in range(*name) if token in self.names}
        return depth > 0 and all(self._bottoms_out(each, depth - 1) for each in nested)

    def _best_name(self, cluster: Sequence[Bounds], pronouns: set[int]) -> Bounds | None:
        """The first proper name, else the first noun phrase, without trailing clauses and the entity's own pronouns."""
        phrases = []
        for start, end in cluster:
            end = start + _before_asides(self.tokens[start:end])
            if pronouns.intersection(range(start + 1, end)):
                end = start + english.head_offset(self.tokens[start:end]) + 1
            end -= end - start > 1 and self.tokens[end - 1].lower() in english.POSSESSIVE_MARKS
            words = self.tokens[start:end]
            says_nothing = english.is_pronoun(words) or (
                len(words) == 1 and words[0].lower() in english.DEMONSTRATIVES | english.RELATIVES
            )
            if not says_nothing and not pronouns.intersection(range(start, end)):
                phrases.append((start, end))
        return min(phrases, key=lambda span: english.name_of(self.tokens[span[0] : span[1]]) is None, default=None)

    def rewritten(self) -> str:
        return self._between(0, len(self.text), sorted(self.names))

    def _between(self, start_char: int, end_char: int, pronouns: Sequence[int]) -> str:
        parts = []
        for pronoun in pronouns:
            parts += [self.text[start_char : self.offsets[pronoun][0]], self._replacement(pronoun)]
            start_char = self.offsets[pronoun][1]
            following = "".join(self.tokens[pronoun + 1 : pronoun + 2]).lower()
            if following[:1] in ("'", "’") and following[1:] in _CONTRACTIONS:
                parts.append(_CONTRACTIONS[following[1:]])
                start_char = self.offsets[pronoun + 1][1]
        return "".join([*parts, self.text[start_char:end_char]])

    def _replacement(self, pronoun: int) -> str:
        start, end = self.names[pronoun]
        nested = [token for token in range(start, end) if token in self.names]
        name = " ".join(self._between(self.offsets[start][0], self.offsets[end - 1][1], nested).split())
        first, space, rest = name.partition(" ")
        # "An Li" and "US Steel" only look as if they began with a function word.
        is_proper = first != "The" and all(word[0].isupper() for word in self.tokens[start:end])
        if first.lower() in ("a", "an") and rest and not is_proper:
            name = f"the {rest}"
        elif (
            first.lower() in english.DETERMINERS | english.PRONOUN_GROUP.keys()
            and first[1:].islower()
            and not is_proper
        ):
            name = first.lower() + space + rest
        word = self.tokens[pronoun]
        if word[0].isupper() and name.partition(" ")[0].islower():
            name = name[0].upper() + name[1:]
        if self._is_possessive(pronoun):
            name += "'" if word.lower().startswith("the") and name.endswith("s") else "'s"
        return name

    def _is_possessive(self, pronoun: int) -> bool:
        word = self.tokens[pronoun].lower()
        if word != "her":
            return word in _POSSESSIVE
        following = self.tokens[pronoun + 1].lower() if pronoun + 1 < len(self.tokens) else "."
        if following in ("and", "or") or not following[0].isalnum():
            return False
        if pronoun in self.phrase_starts:
            return True
        return english.may_be_possessed([following]) and pronoun + 1 not in self.mention_starts
