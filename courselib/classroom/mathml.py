"""Turn LaTeX into MathML, which browsers draw with no script and no network."""

import contextlib
import html
import re
from functools import lru_cache
from itertools import pairwise
from xml.etree import ElementTree

import mistune
from latex2mathml.converter import convert
from markupsafe import Markup

# As in MathJax, a formula never spans a tag. That is what disarms a dollar in a state's name.
FORMULA = re.compile(r"\\\(([^<]*?)\\\)|\$([^<$]+)\$|\$\$([^<$]+)\$\$")
RULE = "0.5pt solid"
# Code, whose dollars are its own; a displayed formula; an inline one.
MARKDOWN_FORMULA = re.compile(
    r"(?s)```.*?```|`[^`\n]*`|\\\$"
    r"|\$\$(.+?)\$\$|\\\\?\[(.+?)\\\\?\]|(\\begin\{(?P<name>\w+\*?)\}.*?\\end\{(?P=name)\})"
    r"|\$((?:(?!\n\n)[^$])+)\$|\\\\?\((.+?)\\\\?\)"
)
SLOT = "\ue000"  # a character of no meaning, which holds a formula's place while the Markdown is read
PICTURE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,[\w+/=]+")
MOST_CHARACTERS = 20_000
TAGS = r"math|m(i|n|o|text|space|row|frac|sqrt|root|style|padded|phantom|table|tr|td|(sub|under)?(sup|over)?)"
ATTRIBUTES = (
    r"mathvariant|displaystyle|scriptlevel|linethickness|stretchy|fence|form|accent|movablelimits"
    r"|width|height|depth|[lr]space|(min|max)size"
)


def with_mathml(page: str) -> Markup:
    r"""Replace each \(...\), $...$ and $$...$$ in some HTML that is trusted.

    >>> print(with_mathml(r"<p>\(x\)</p>"))
    <p><math><mrow><mi>x</mi></mrow></math></p>
    """

    def formula(found: re.Match[str]) -> str:
        return _mathml(html.unescape(found[1] or found[2] or found[3]), is_block=bool(found[3]))

    return Markup(FORMULA.sub(formula, page))


class _InertRenderer(mistune.HTMLRenderer):
    """Write nothing of the author's into an attribute, bar a picture that needs no request."""

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return f"{text} ({html.escape(url)})"

    def image(self, text: str, url: str, title: str | None = None) -> str:
        if PICTURE.fullmatch(url):
            return f'<img src="{url}" alt="">'
        return f"[picture: {html.escape(url[:200])}]"

    def block_code(self, code: str, info: str | None = None) -> str:
        return f"<pre>{html.escape(code)}</pre>"


_inert = mistune.create_markdown(renderer=_InertRenderer(escape=True), plugins=["table"])


@lru_cache(maxsize=1024)
def typeset(text: str) -> Markup:
    """Set anybody's Markdown and LaTeX. Their HTML is shown as text, and so is a formula that is faulty.

    >>> print(typeset("<b>so</b> *that* $x$"), end="")
    <p>&lt;b&gt;so&lt;/b&gt; <em>that</em> <math><mrow><mi>x</mi></mrow></math></p>
    """
    if len(bare := PICTURE.sub("", text)) <= MOST_CHARACTERS:
        with contextlib.suppress(RecursionError):
            return Markup(from_markdown(text, _inert))
    return Markup("<pre>{}</pre>").format(bare[: 10 * MOST_CHARACTERS])


def from_markdown(text: str, reader: mistune.Markdown = mistune.html) -> str:
    """Set Markdown and LaTeX. The usual `reader` keeps HTML, and so is for the instructor's own text."""
    formulas: dict[str, str] = {}

    def set_aside(found: re.Match[str]) -> str:
        if not found.lastindex:
            return found[0]
        key = f"{SLOT}{len(formulas)}{SLOT}"
        try:
            # A macro, or a count of columns, can grow without bound as it is expanded.
            if re.search(r"\\(def|newcommand|newenvironment)\b|alignat\W+\d\d", found[0]):
                raise ValueError
            formulas[key] = _mathml(found[found.lastindex], is_block=found.lastindex <= 3)
        except Exception:  # latex2mathml's errors have no common base.
            formulas[key] = f"<code>{html.escape(found[0])}</code>"
        return key

    page = str(reader(MARKDOWN_FORMULA.sub(set_aside, text.replace(SLOT, ""))))
    return re.sub(rf"{SLOT}\d+{SLOT}", lambda slot: formulas.get(slot[0], ""), page)


@lru_cache(maxsize=4096)
def _mathml(latex: str, is_block: bool = False) -> str:
    latex = re.sub(r"\\(begin|end){(equation|displaymath)\*?}", "", latex)
    latex, is_aligned = re.subn(r"\\begin{align(ed|\*)?}", r"\\begin{array}{rl}", latex)
    latex = re.sub(r"\\end{align(ed|\*)?}", r"\\end{array}", latex)
    latex = re.sub(r"(?s)\\begin{(\w?matrix)}.*?\\end{\1}", r"{\g<0>}", latex)  # or a power of it is garbled
    # conda-forge's latex2mathml has no \unicode, but every version passes a character reference through.
    latex = re.sub(r"\\unicode{(x\w+)}", r"\\text{&#\1;}", latex)
    root = ElementTree.fromstring(convert(re.sub(r"\\\\\[\d+pt\]", r"\\\\", latex), xmlns=""))
    for row in root.iter("mrow"):
        for before, sign in pairwise(row):
            if sign.text == "\N{MINUS SIGN}" and before.tag == "mo" and before.text != ")":
                sign.set("form", "prefix")  # a negative number, which is not spaced as a subtraction is
    rules = _rules(root)
    # \href, \style and \text pass their arguments through, as attributes and even as tags.
    for node in root.iter():
        node.tag = node.tag if re.fullmatch(TAGS, node.tag) else "mrow"
        node.attrib = {name: value for name, value in node.items() if re.fullmatch(ATTRIBUTES, name)}
        node.attrib |= {"style": rules[node]} if rules.get(node) else {}
    root.attrib = ({"class": "aligned"} if is_aligned else {}) | ({"display": "block"} if is_block else {})
    return ElementTree.tostring(root, encoding="unicode", method="html")


def _rules(root: ElementTree.Element) -> dict[ElementTree.Element, str]:
    """Chromium draws only MathML Core, which leaves a table's rules to CSS."""
    styles = {}
    for table in root.iter("mtable"):
        below, beside = (table.get(lines, "").split() for lines in ("rowlines", "columnlines"))
        for i, row in enumerate(table):
            for j, cell in enumerate(row):
                sides = {"bottom": below[i : i + 1], "right": beside[j : j + 1]}
                styles[cell] = ";".join(f"border-{side}:{RULE}" for side in sides if sides[side] == ["solid"])
    return styles
