"""The page in Chromium, worked with real keys and clicks."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--no-proxy-server"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        expect.set_options(timeout=20_000)
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


class Tab:
    """``inputs`` counts every key, click and drag."""

    def __init__(self, browser, address, author="Ana", **options):
        self.page, self.inputs, self.problems = browser.new_context(**options).new_page(), 0, []
        self.page.on("pageerror", lambda error: self.problems.append(error))
        self.page.on("request", lambda request: request.url.startswith(address) or self.problems.append(request.url))
        if author:
            self.page.add_init_script(f"localStorage.author = '{author}'; localStorage.taught = 'yes'")
        self.page.goto(address)
        if author:
            self.ready()

    def ready(self):
        expect(self.page.locator("#commands button").first).to_be_visible(timeout=120_000)
        self.saved()
        self.page.wait_for_timeout(220)  # A key within a moment of a new task is taken for a slip.

    def saved(self):
        expect(self.page.locator("body")).not_to_have_attribute("aria-busy", "true")

    def text(self, selector):
        return self.page.inner_text(selector)

    def press(self, *keys):
        for key in keys:
            self.inputs += 1
            self.page.keyboard.press(key)
        self.saved()

    def click(self, selector):
        self.inputs += 1
        self.page.locator(selector).first.click()
        self.saved()

    def button(self, label):
        self.click(f"button:visible:has-text('{label}')")

    def select(self, span):
        """A drag over exactly these words, which selects the mention if they are one."""
        self.inputs += 1
        self.page.locator(f'[data-token="{span[0]}"]').evaluate("word => word.scrollIntoView({block: 'center'})")
        first, last = (
            self.page.locator(f'[data-token="{at}"]').evaluate(f"word => [...word.getClientRects()].at({end}).toJSON()")
            for at, end in ((span[0], 0), (span[1] - 1, -1))
        )
        self.page.mouse.move(first["left"] + 0.5, first["top"] + first["height"] / 2)
        self.page.mouse.down()
        self.page.mouse.move(last["right"] - 0.5, last["top"] + last["height"] / 2)
        self.page.mouse.up()

    def put(self, entity):
        self.press(*str(entity))
        if self.page.input_value("#search"):
            self.press("Enter")

    def confirm(self):
        self.press("Enter")
        self.page.wait_for_timeout(220)

    def marks(self):
        """Each mention on the screen, with its entity."""
        found = self.page.evaluate(
            "[...document.querySelectorAll('mark[data-badge]:not(.withdrawn)')].map(mark => ({...mark.dataset}))"
        )
        return {tuple(map(int, each["span"].split(","))): int(each["entity"]) for each in found}

    def passage(self):
        tokens = self.page.evaluate(
            "[...document.querySelectorAll('.passage [data-token]')].map(w => +w.dataset.token)"
        )
        return tokens[0], tokens[-1] + 1

    def correct_to(self, gold):
        """Correct the open passage from what the screen shows. Returns the number of corrections."""
        start, end = self.passage()
        cluster_of = {
            tuple(span): [tuple(each) for each in cluster] for cluster in gold.cluster_spans for span in cluster
        }
        done, corrections, marks = set(), 0, self.marks()
        while waiting := [span for span in {*cluster_of, *marks} - done if start <= span[0] < end]:
            done.add(span := min(waiting))
            earlier = [each for each in cluster_of.get(span, ()) if each < span]
            is_first = span in marks and all(each >= span for each in marks if marks[each] == marks[span])
            if span in cluster_of and (marks.get(span) == marks[earlier[-1]] if earlier else is_first):
                continue
            self.select(span)
            if earlier:
                self.put(marks[earlier[-1]])
            else:
                self.press("n" if span in cluster_of else "x")
            corrections, marks = corrections + 1, self.marks()
        return corrections
