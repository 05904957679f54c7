# SPDX-License-Identifier: GPL-2.0-only
"""Sphinx settings. Each man/NAME.rst becomes NAME(8), described by its '.. summary:' line."""

from pathlib import Path

project = "mlx4-mcg"
html_show_copyright = False
highlight_language = "none"
smartquotes = False


def summary(page: Path) -> str:
    return page.read_text().partition(".. summary:")[2].splitlines()[0].strip()


man_pages = [(f"man/{page.stem}", page.stem, summary(page), "", 8)
             for page in sorted(Path(__file__).parent.glob("man/*.rst"))]
