import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corefnet import InputError
from corefnet.corpus import text, tokenise


def sentences(source):
    document = tokenise(source)
    return [" ".join(document.words(span)) for span in document.sentences]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Dr. Li didn't go. She's ill.", ["Dr. Li did n't go .", "She 's ill ."]),
        ("Omar chose plan B. He left.", ["Omar chose plan B .", "He left ."]),
        ("Ask John F. Kennedy.", ["Ask John F. Kennedy ."]),
        ('"Go!" she said. "Now."', ['" Go ! " she said .', '" Now . "']),
        ("Title\r\n\r\nA line\r\nwraps", ["Title", "A line wraps"]),
        ("🎉🎉Tomas won", ["🎉 🎉 Tomas won"]),
        ("``No,'' said Irene--twice", ["`` No , '' said Irene -- twice"]),
        ("她来了。他走了。", ["她 来 了 。", "他 走 了 。"]),
        (" \n\u200b\t", []),
    ],
)
def test_tokens_and_sentences(source, expected):
    assert sentences(source) == expected


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.text(
        st.characters(min_codepoint=33, exclude_categories=["Cc", "Cf"], exclude_characters="*_`~[<>#+-|=)")
        | st.sampled_from(" \n,'\"")
    )
)
def test_no_visible_character_but_markup_is_lost(source):
    document = tokenise(source := re.sub(r"(?<=\d)\.", ",", source))  # "1." begins an item of a list.
    assert document.text == source and "".join(document.tokens) == "".join(source.split())
    assert [source[start:end] for start, end in document.offsets] == list(document.tokens)


@pytest.mark.parametrize("word", ["a" * 1_000_000, "a." * 300_000, "(" * 500_000], ids=["letters", "dots", "brackets"])
def test_an_enormous_word_is_one_token(word):
    assert tokenise(f"See {word} now").tokens == ("See", word, "now")


def test_a_text_above_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(text, "MAX_TOKENS", 100)
    assert len(tokenise("a " * 100).tokens) == 100
    for source in ("a " * 101, "a, " * 51):
        with pytest.raises(InputError, match="more than 100 tokens"):
            tokenise(source)
