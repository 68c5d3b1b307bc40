"""The little English that corefnet knows by rule: pronouns, heads, names and spacing."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

# Each group holds the forms that agree with one another.
PRONOUN_GROUPS = (
    ("i", "me", "my", "mine", "myself"),
    ("we", "us", "our", "ours", "ourselves"),
    ("you", "your", "yours", "yourself", "yourselves", "thou", "thee", "thy", "thine", "ye"),
    ("he", "him", "his", "himself"),
    ("she", "her", "hers", "herself"),
    ("it", "its", "itself"),
    ("they", "them", "their", "theirs", "themselves", "themself"),
)
PRONOUN_GROUP = {word: number for number, group in enumerate(PRONOUN_GROUPS, start=1) for word in group}
DEMONSTRATIVES = frozenset({"this", "that", "these", "those"})
DETERMINERS = DEMONSTRATIVES | {"a", "an", "the", "some", "any", "no", "every", "each", "another", "all", "both"}
PREPOSITIONS = frozenset(
    "of in on at to for with from by about into onto over under between through without upon near after before "
    "during against among around behind across toward towards like as than since until".split()
)
RELATIVES = frozenset({"who", "whom", "whose", "which", "that", "where", "when"})
POSSESSIVE_MARKS = frozenset({"'s", "’s", "'", "’"})

_ENDS_HEAD_PHRASE = PREPOSITIONS | RELATIVES | {",", "(", ":", ";", "--", "—"}
_CLINGS_LEFT = re.compile(r"[.,;:!?%)\]}”’]+|['’](?:s|ll|ve|d|re|m)|n['’]t", re.IGNORECASE)
_CLINGS_RIGHT = frozenset("([{“‘$")
_POSSESSIVE_DETERMINERS = frozenset({"my", "our", "your", "his", "her", "its", "their"})
_NAME_PARTICLES = frozenset({"of", "de", "van", "von", "la", "le", "du", "da", "di", "al", "bin", "-", "."})
_NEVER_A_NAME = (
    PRONOUN_GROUP.keys()
    | DETERMINERS
    | RELATIVES
    | {
        "here",
        "there",
        "one",
        "someone",
        "everyone",
        "nobody",
        "people",
        "others",
        "what",
        "everything",
        "something",
        "nothing",
        "today",
        "yesterday",
        "tomorrow",
    }
    | {"sir", "madam", "mother", "father", "mamma", "papa", "mom", "mum", "dad", "mr.", "mrs.", "miss", "dr."}
)
_FUNCTION_WORDS = PRONOUN_GROUP.keys() | DETERMINERS | RELATIVES | PREPOSITIONS | {"there", "here", "one", "what"}
_PLURALS = frozenset(
    "people men women children mice feet teeth police folk cattle data criteria gentlemen many".split()
)
_SINGULARS = frozenset("news series species gas lens diabetes physics politics mathematics was has does".split())
_FOLLOWS_OBJECT_HER = (
    (DETERMINERS - {"every"})
    | PREPOSITIONS
    | RELATIVES
    | PRONOUN_GROUP.keys()
    | set(
        "and or but so if because while though nor yet not up down out off away back again too now then here there "
        "today yesterday tomorrow once twice enough anyway ever never how what why is was are were has had have will "
        "would could should did does be go come leave know see feel say do get something anything nothing".split()
    )
)
_NOT_ADVERBS = frozenset(
    "family only early daily weekly monthly lovely lonely elderly friendly ugly silly belly ally reply supply".split()
)


def may_be_possessed(following: Sequence[str]) -> bool:
    """Whether the words after a "her" may begin what she possesses, going by the first alone."""
    word = following[0].lower() if following else "."
    is_adverb = word.endswith("ly") and word not in _NOT_ADVERBS
    return word[0].isalnum() and not is_adverb and word not in _FOLLOWS_OBJECT_HER


def is_pronoun(words: Sequence[str]) -> bool:
    return len(words) == 1 and words[0].lower() in PRONOUN_GROUP


def is_function_word(word: str) -> bool:
    return word.lower() in _FUNCTION_WORDS


def is_plural(words: Sequence[str]) -> bool:
    """A guess from a noun phrase's head.

    >>> is_plural("the boys in the band".split()), is_plural(["the", "board"]), is_plural("Tom and Ann".split())
    (True, False, True)
    """
    at = head_offset(words)
    head = words[at].lower()
    ends_like_one = head.endswith("s") and not head.endswith(("ss", "us", "is")) and head not in _SINGULARS
    is_list = "and" in words[:at] or (words[at + 1 : at + 2] in ([","], (",",)) and "and" in words)
    return ends_like_one or head in _PLURALS or is_list


def ends_head_phrase(word: str) -> bool:
    return word.lower() in _ENDS_HEAD_PHRASE


def may_be_head(word: str) -> bool:
    return word.lower() not in POSSESSIVE_MARKS and any(map(str.isalnum, word))


def head_offset(words: Sequence[str]) -> int:
    """Guess a noun phrase's head: its last word before any modifier that follows.

    >>> head_offset("the old boat in the yard".split())
    2
    """
    end = next((i for i in range(1, len(words)) if ends_head_phrase(words[i])), len(words))
    while end > 1 and not may_be_head(words[end - 1]):
        end -= 1
    return end - 1


def name_of(words: Sequence[str]) -> str | None:
    """The proper name that these words spell, without an article or possessive, if they spell one.

    >>> name_of(["the", "Bank", "of", "England", "'s"]), name_of(["her", "brother"])
    ('bank of england', None)
    """
    words = list(words)
    if len(words) > 1 and words[0].lower() == "the":
        del words[0]
    if len(words) > 1 and words[-1].lower() in POSSESSIVE_MARKS:
        del words[-1]
    capitalised = all(word[0].isupper() or word in _NAME_PARTICLES for word in words)
    if not (capitalised and words[0][0].isupper() and words[-1][0].isupper()):
        return None
    name = " ".join(words).lower()
    return None if name in _NEVER_A_NAME or words[0].lower() in _POSSESSIVE_DETERMINERS else name


def common_words(tokens: Sequence[str]) -> set[str]:
    """The words that a text has in lower case more often than capitalised in mid-sentence, so are not its names."""
    lower = Counter(token for token in tokens if token.islower())
    capitalised = Counter(
        token.lower() for before, token in pairwise(tokens) if token[0].isupper() and before[-1].isalnum()
    )
    return set(lower - capitalised)


def spaces_before(tokens: Sequence[str]) -> list[bool]:
    """Whether each token would follow a space in running text."""
    spaced = []
    quoted = False
    previous_clings = True
    for token in tokens:
        closes_quote = token == '"' and quoted
        quoted ^= token == '"'
        spaced.append(not (previous_clings or closes_quote or _CLINGS_LEFT.fullmatch(token)))
        previous_clings = token in _CLINGS_RIGHT or (token == '"' and quoted)
    return spaced
