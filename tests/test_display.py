from collections import defaultdict
from html.parser import HTMLParser

from hypothesis import given, settings
from hypothesis import strategies as st

from corefnet.corpus import tokenise
from corefnet.document.display import terminal_text
from tests.helpers import story


class Page(HTMLParser):
    """The tags of a view, its text, and the text under each cluster's marks."""

    def __init__(self, markup):
        super().__init__()
        self.tags, self.open, self.text, self.marked = set(), [], "", defaultdict(str)
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.open += [dict(attributes).get("data-cluster", tag)] * (tag != "input")

    def handle_endtag(self, tag):
        self.open.pop()

    def handle_data(self, data):
        if "p" in self.open:
            self.text += data
            for cluster in filter(str.isdigit, self.open):
                self.marked[int(cluster)] += data


def test_markup_stays_text():
    text = '<b>Jon</b> wrote =SUM(A1) & <script>x()</script>, then "he" left.'
    page = Page(tokenise(text, "<img src=x>").with_clusters([[(0, 3)]])._repr_html_())
    assert page.text == text and page.tags == {"style", "section", "h2", "p", "mark", "label", "ul", "li", "input"}


@settings(derandomize=True, database=None, deadline=None)
@given(st.sets(st.tuples(st.integers(0, 7), st.integers(1, 8)).filter(lambda span: span[0] < span[1]), max_size=6))
def test_nested_and_crossing_mentions_mark_exactly_their_text(spans):
    document = tokenise("a b c d e f g h").with_clusters([[span] for span in spans])
    page = Page(document._repr_html_())
    assert page.text == document.text and not page.open
    assert page.marked == {number: cluster[0].text for number, cluster in enumerate(document.clusters, start=1)}


def test_the_terminal_view():
    document = story()
    assert terminal_text(document.text, document.clusters) == (
        "[Mara]1 sold [[her]1 boat]2. [She]1 misses [it]2.\n\n1: Mara | her | She\n2: her boat | it\n"
    )
    assert "\x1b[33m[\x1b[36m[her]1\x1b[33m boat]2\x1b[0m" in terminal_text(
        document.text, document.clusters, colour=True
    )


def test_a_terminal_never_gets_the_texts_control_characters():
    assert terminal_text("a\x1b[2Jb", []).startswith("a\\x1b[2Jb")
