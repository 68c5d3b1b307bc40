"""Resolved text: third-person pronouns replaced by the best name of their cluster, wherever that does no harm."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from corefnet.language import english, markup

Bounds = tuple[int, int]

# First- and second-person pronouns stay, since a name would break their verbs, and so do reflexives.
REPLACED = frozenset({"he", "him", "his", "she", "her", "hers", "it", "its", "they", "them", "their", "theirs"})
_POSSESSIVE = frozenset({"his", "hers", "its", "their", "theirs"})
_ENDS_A_NAME = english.RELATIVES | {"(", "[", ";", ":", "--", "—"}
# "'d" and "'s" each stand for two verbs, so a pronoun before them stays.
_CONTRACTIONS = {"re": " are", "ve": " have", "ll": " will"}
#: After these verbs, "her" before a noun may be the object: "gave her flowers", "made her tea".
_TWO_OBJECTS = frozenset(
    "give gives gave given giving send sends sent sending show shows showed shown showing offer offers offered "
    "offering bring brings brought buy buys bought hand hands handed tell tells told telling teach teaches taught "
    "lend lent owe owes owed pay pays paid promise promised wish wishes wished ask asks asked deny denied grant "
    "granted leave leaves left make makes made making let lets letting call calls called cost costs feed fed write "
    "wrote prescribed serve served".split()
)
#: After these, the word that follows "her" may be a verb: "saw her fall".
_OBJECT_AND_VERB = frozenset("see sees saw seen hear hears heard watch watches watched help helps helped".split())
_DEEPEST_NESTING, _LONGEST_NAME = 3, 12


def resolve_pronouns(
    text: str,
    tokens: Sequence[str],
    offsets: Sequence[Bounds],
    clusters: Sequence[Sequence[Bounds]],
    allowed: Callable[[int, Sequence[Bounds]], bool] = lambda pronoun, cluster: True,
) -> str:
    """``allowed`` is asked about each pronoun's token, with its cluster."""
    return Rewriter(text, tokens, offsets, clusters, allowed).rewritten()


def _before_asides(words: Sequence[str]) -> int:
    """How many words of a phrase come before a clause or an apposition. A comma in a list ends nothing."""
    lowered = [word.lower() for word in words]
    for at in range(1, len(words)):
        following = lowered[at + 1 :]
        is_aside = bool(following) and (
            following[0] in english.RELATIVES | english.DETERMINERS or words[at - 1].istitle()
        )
        is_list = bool(following) and following[0] not in english.RELATIVES and bool({"and", "or"} & set(following))
        if lowered[at] in _ENDS_A_NAME or (lowered[at] == "," and (not following or (is_aside and not is_list))):
            return at
    return len(words)


def best_name(tokens: Sequence[str], cluster: Sequence[Bounds], common: set[str]) -> tuple[Bounds, Bounds] | None:
    """The first proper name, else the first noun phrase: its mention, and its words without trailing clauses.

    ``common`` are the words that the text mostly has in lower case.
    """
    pronouns = {start for start, end in cluster if end - start == 1 and tokens[start].lower() in REPLACED}
    phrases = []
    for mention in cluster:
        start, end = mention[0], mention[0] + _before_asides(tokens[mention[0] : mention[1]])
        if pronouns.intersection(range(start + 1, end)) or end - start > _LONGEST_NAME:
            end = start + english.head_offset(tokens[start:end]) + 1
        end -= end - start > 1 and tokens[end - 1].lower() in english.POSSESSIVE_MARKS
        # A mention inside emphasis or a link has left its article outside.
        start -= start > 0 and tokens[start].islower() and tokens[start - 1].lower() in ("the", "a", "an")
        words = tokens[start:end]
        if _names_something(words) and not pronouns.intersection(range(start, end)):
            name = english.name_of(words)
            is_proper = bool(name) and not common.issuperset(str(name).split())
            phrases.append(((not is_proper, len(words) == 1 and not is_proper), mention, (start, end)))
    return min(phrases)[1:] if phrases else None


def _names_something(words: Sequence[str]) -> bool:
    """A lone lower-case word is a verb as often as not, unless it is a plural."""
    if len(words) > 1:
        return any(map(english.may_be_head, words[1:])) and not all(map(english.is_function_word, words))
    word = words[0]
    is_noun = not word.islower() or english.is_plural(words)
    return is_noun and english.may_be_head(word) and not english.is_function_word(word) and not markup.is_code(word)


class Rewriter:
    def __init__(
        self,
        text: str,
        tokens: Sequence[str],
        offsets: Sequence[Bounds],
        clusters: Sequence[Sequence[Bounds]],
        allowed: Callable[[int, Sequence[Bounds]], bool],
    ) -> None:
        self.text, self.tokens, self.offsets = text, tokens, offsets
        self.phrase_starts = {start for cluster in clusters for start, end in cluster if end - start > 1}
        self.mention_starts = {start for cluster in clusters for start, _ in cluster}
        #: For each pronoun that may be replaced, the tokens that name its entity, and the mention that they are from.
        self.names: dict[int, Bounds] = {}
        self.sources: dict[int, Bounds] = {}
        common, wanted = english.common_words(tokens), set[int]()
        for cluster in clusters:
            pronouns = [start for start, end in cluster if end - start == 1 and tokens[start].lower() in REPLACED]
            if pronouns and (best := best_name(tokens, cluster, common)):
                fitting = [pronoun for pronoun in pronouns if self._fits(pronoun, best[1])]
                self.sources |= dict.fromkeys(fitting, best[0])
                self.names |= dict.fromkeys(fitting, best[1])
                wanted.update(pronoun for pronoun in fitting if allowed(pronoun, cluster))
        # "His wife" and "her husband" would name each other for ever.
        finite = {name for name in set(self.names.values()) if self._bottoms_out(name, _DEEPEST_NESTING)}
        self.replaced = sorted(pronoun for pronoun in wanted if self.names[pronoun] in finite)

    def _word(self, at: int) -> str:
        return self.tokens[at].lower() if 0 <= at < len(self.tokens) else "."

    def _fits(self, pronoun: int, name: Bounds) -> bool:
        word, following, words = self._word(pronoun), self._word(pronoun + 1), self.tokens[name[0] : name[1]]
        is_contracted = following[0] in "'’" and following[1:].isalpha()
        if (is_contracted and following[1:] not in _CONTRACTIONS) or (word == "her" and self._is_open(pronoun)):
            return False
        if "-" in (following, self._word(pronoun - 1)) or "/" in (following, self._word(pronoun - 1)):
            return False
        if (self.tokens[pronoun].isupper() and not self.tokens[name[0]].isupper()) or following in (
            "own",
            "all",
            "both",
        ):
            return False
        if word.startswith("the"):
            return english.is_plural(words)
        return not english.is_plural(words) or (english.name_of(words) is not None and "and" not in words)

    def _is_open(self, her: int) -> bool:
        """Whether this "her" could be the object as well as the possessor."""
        if not english.may_be_possessed([self._word(her + 1)]):
            return False
        before, has_phrase = self._word(her - 1), her in self.phrase_starts
        is_object = her + 1 in self.mention_starts and not has_phrase
        return not is_object and (before in _TWO_OBJECTS or (before in _OBJECT_AND_VERB and not has_phrase))

    def _bottoms_out(self, name: Bounds, depth: int) -> bool:
        nested = {self.names[token] for token in range(*name) if token in self.names}
        return depth > 0 and all(self._bottoms_out(each, depth - 1) for each in nested)

    def rewritten(self) -> str:
        parts, done = [], 0
        for pronoun in self.replaced:
            parts += [self.text[done : self.offsets[pronoun][0]], self._replacement(pronoun)]
            done, following = self.offsets[pronoun][1], self._word(pronoun + 1)
            if following[0] in "'’" and following[1:] in _CONTRACTIONS:
                parts.append(_CONTRACTIONS[following[1:]])
                done = self.offsets[pronoun + 1][1]
        return "".join([*parts, self.text[done:]])

    def _spelled(self, name: Bounds) -> str:
        """Made of tokens, so that no markup between them comes along."""
        words = (self._replacement(at) if at in self.names else self.tokens[at].strip("`") for at in range(*name))
        gaps = (self.text[before[1] : after[0]] for before, after in pairwise(self.offsets[name[0] : name[1]]))
        spaces = ["", *(" " * any(map(str.isspace, gap)) for gap in gaps)]
        return "".join(space + word for space, word in zip(spaces, words, strict=True))

    def _replacement(self, pronoun: int) -> str:
        start, end = self.names[pronoun]
        name = self._spelled((start, end))
        first, space, rest = name.partition(" ")
        # "An Li" and "US Steel" only look as if they began with a function word.
        is_proper = first != "The" and all(word[0].isupper() for word in self.tokens[start:end])
        if first.lower() in ("a", "an") and rest and not is_proper:
            name = f"the {rest}"
        elif english.is_function_word(first) and first[1:].islower() and not is_proper:
            name = first.lower() + space + rest
        word = self.tokens[pronoun]
        if word[0].isupper() and name.partition(" ")[0].islower():
            name = name[0].upper() + name[1:]
        if self._is_possessive(pronoun):
            name += "'" if word.lower().startswith("the") and name.endswith("s") else "'s"
        return name

    def _is_possessive(self, pronoun: int) -> bool:
        word, following = self._word(pronoun), self._word(pronoun + 1)
        if word != "her":
            return word in _POSSESSIVE
        if following in ("and", "or") or not following[0].isalnum():
            return False
        is_bare = english.may_be_possessed([following]) and pronoun + 1 not in self.mention_starts
        return pronoun in self.phrase_starts or is_bare
