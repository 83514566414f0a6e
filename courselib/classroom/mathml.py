"""Turn the LaTeX in a page into MathML, which browsers draw with no script and no network."""

import html
import re
from functools import lru_cache
from itertools import pairwise
from xml.etree import ElementTree

from latex2mathml.converter import convert

# As in MathJax, a formula never spans a tag. That is what disarms a dollar in a state's name.
FORMULA = re.compile(r"\\\(([^<]*?)\\\)|\$([^<$]+)\$")
RULE = "0.5pt solid"


def with_mathml(page: str) -> str:
    r"""Replace each \(...\) and $...$ in some HTML.

    >>> with_mathml(r"<p>\(x\)</p>")
    '<p><math><mrow><mi>x</mi></mrow></math></p>'
    """
    return FORMULA.sub(lambda match: _mathml(html.unescape(match[1] or match[2])), page)


@lru_cache(maxsize=4096)
def _mathml(latex: str) -> str:
    is_aligned = r"\begin{aligned}" in latex
    latex = latex.replace(r"\begin{aligned}", r"\begin{array}{rl}").replace(r"\end{aligned}", r"\end{array}")
    # conda-forge's latex2mathml has no \unicode, but every version passes a character reference through.
    latex = re.sub(r"\\unicode{(x\w+)}", r"\\text{&#\1;}", latex)
    root = ElementTree.fromstring(convert(re.sub(r"\\\\\[\d+pt\]", r"\\\\", latex), xmlns=""))
    root.attrib = {"class": "aligned"} if is_aligned else {}
    for row in root.iter("mrow"):
        for before, sign in pairwise(row):
            if sign.text == "\N{MINUS SIGN}" and before.tag == "mo" and before.text != ")":
                sign.set("form", "prefix")  # a negative number, which is not spaced as a subtraction is
    # Chromium draws only MathML Core, which leaves a table's rules to CSS.
    for table in root.iter("mtable"):
        below, beside = (table.get(lines, "").split() for lines in ("rowlines", "columnlines"))
        for i, row in enumerate(table):
            for j, cell in enumerate(row):
                rules = [f"border-bottom:{RULE}"] * (below[i : i + 1] == ["solid"])
                rules += [f"border-right:{RULE}"] * (beside[j : j + 1] == ["solid"])
                cell.attrib = {"style": ";".join(rules)} if rules else {}
    return ElementTree.tostring(root, encoding="unicode", method="html")
