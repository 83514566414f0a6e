"""A solution as plain text, for a terminal."""

import html
import re

WORDS = {
    r"\cdot": "*", r"\times": "*", r"\div": "/", r"\approx": "~", r"\to": "->", r"\Longrightarrow": " so ",
    r"\le": "<=", r"\lt": "<", r"\gt": ">", r"\ne": "!=", r"\ldots": "...", r"\infty": "infinity",
    **dict.fromkeys([r"\left", r"\right", r"\displaystyle", r"\hline", r"\mathbf", r"\quad"], ""),
}  # fmt: skip


def as_plain_text(page: str) -> str:
    r"""Strip the markup from HTML with LaTeX in it.

    >>> as_plain_text(r"<p>So \(\pi_{\text{dry}} = \frac{4}{7}\).</p>")
    'So pi[dry] = 4/7.'
    """
    page = re.sub(r'<span style="[^"]*">', "\n    ", page)
    page = re.sub(r"\\\((.*?)\\\)", lambda match: html.escape(_formula(html.unescape(match[1]))), page)
    lines = html.unescape(re.sub(r"<[^>]*>", "", page)).splitlines()
    return "\n".join(line.rstrip() for line in lines if line.strip())


def _formula(latex: str) -> str:
    # The characters of names are set aside as numbers, so that no rule below can touch them.
    text = re.sub(r"\\text{(.*?)}", lambda match: "".join(f"#{ord(c)};" for c in match[1]), latex)
    text = re.sub(r"\\unicode{x(\w+)}", lambda match: f"#{int(match[1], 16)};", text)
    text = text.replace(r"\{", "#123;").replace(r"\}", "#125;").replace(r"\|", "|")
    text = re.sub(r"\\begin{array}{.*?}", "\n", text)
    text = re.sub(r"\\(begin|end){\w+}", "", text)
    text = re.sub(r"\\\\(\[\w+\])?", "\n", text).replace(" & ", " | ").replace("&", "")
    text = re.sub(r"\\[, ]", " ", text)
    text = re.sub(r"\\(?!frac)[A-Za-z]+", lambda match: WORDS.get(match[0], match[0][1:]), text)
    changed = 1
    while changed:
        text, changed = re.subn(r"\\frac{([^{}]*)}{([^{}]*)}|([_^])?(?<!frac)(?<!}){([^{}]*)}", _group, text)
    text = "\n    ".join(" ".join(line.split()) for line in text.split("\n"))
    return re.sub(r"#(\d+);", lambda match: chr(int(match[1])), text)


def _group(match: re.Match[str]) -> str:
    def atom(text: str) -> str:
        return text if re.fullmatch(r"[\w.]+|\([^()]*\)", text) else f"({text})"

    above, below, script, inside = match.groups()
    if inside is None:
        return f"{atom(above)}/{atom(below)}"
    return {"_": f"[{inside}]", "^": f"^{atom(inside)}"}.get(script, inside)
