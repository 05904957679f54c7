# SPDX-License-Identifier: GPL-2.0-only
"""Sphinx settings. Each man/NAME.rst becomes NAME(8), described by its '.. summary:' line."""

import re
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

project = "mlx4-mcg"
html_show_copyright = False
highlight_language = "none"
smartquotes = False


def summary(page: Path) -> str:
    return page.read_text().partition(".. summary:")[2].splitlines()[0].strip()


man_pages = [(f"man/{page.stem}", page.stem, summary(page), "", 8)
             for page in sorted(Path(__file__).parent.glob("man/*.rst"))]


class Findings(SphinxDirective):
    """The directive ".. findings:: NAME" is a table of the troubles in mcgtool's catalogue/NAME.inc."""

    required_arguments = 1
    # The blanks that take whole sentences
    sentences = {"{REMEDY}": "Raise the size, as doctor and 'mcgtool plan' advise.",
                 "{LIMITS}": "What the card's limits mean",
                 "{RELOAD}": "Reboot, or reload the driver.", "{EFFECTS}": ""}

    def cell(self, *paragraphs: str) -> nodes.entry:
        return nodes.entry("", *(nodes.paragraph(text=text) for text in paragraphs if text))

    def run(self) -> list[nodes.Node]:
        source = Path(__file__).parent.parent / f"user/diagnose/catalogue/{self.arguments[0]}.inc"
        self.env.note_dependency(str(source))
        body = nodes.tbody()
        for entry in re.sub(r'"\n +"', "", source.read_text()).split("TROUBLE(")[1:]:
            filled = re.sub(r"\{(\w+)\}", lambda blank: self.sentences.get(blank[0], blank[1]), entry)
            name, sign, cause, fix = re.findall(r'"([^"]*)"', filled)
            finding = self.cell(entry.split(", ")[2])
            finding.insert(0, nodes.paragraph("", "", nodes.literal(text=name)))
            body += nodes.row("", self.cell(sign), finding, self.cell(cause, fix))
        head = nodes.thead("", nodes.row("", *map(self.cell, ["Line", "Finding", "Cause and fix"])))
        columns = [nodes.colspec(colwidth=width) for width in (25, 20, 55)]
        return [nodes.table("", nodes.tgroup("", *columns, head, body, cols=3), classes=["colwidths-given"])]


def setup(app: Sphinx) -> None:
    app.add_directive("findings", Findings)
