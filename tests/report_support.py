"""What the tests of afl-sp-report share."""
from html.parser import HTMLParser

from support import ROOT, run

REPORT = ROOT / "afl-sp-report"


class Page(HTMLParser):
    """Elements as (tag, attributes), the text, and each figure's elements by its caption.

    An element's own text is its attribute "text".
    """

    def __init__(self, folder, *flags, env=None):
        super().__init__()
        self.elements, self.text, self.figures, self.figure = [], "", {}, []
        self.html = run(REPORT, "--html", *flags, folder, env=env).stdout
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "svg":
            self.figure = self.figures[attributes["aria-label"]] = []
        self.elements.append((tag, attributes))
        self.figure.append((tag, attributes))

    def handle_endtag(self, tag):
        if tag == "svg":
            self.figure = []

    def handle_data(self, data):
        self.text += data
        if self.elements:
            self.elements[-1][1].setdefault("text", data)
