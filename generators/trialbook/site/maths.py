"""TeX to MathML, which browsers draw without a script or a font to download."""

import html
import re

from trialbook.errors import UserError

# As pymdownx.arithmatex leaves it in its generic mode.
_FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)


def draw_maths(markup: str, file: str) -> str:
    def draw(match: re.Match[str]) -> str:
        from latex2mathml.converter import convert  # slow to load, and most notebooks have no maths

        tag, tex = match[1], html.unescape(match[2]).strip()
        try:
            mathml = convert(tex, display="block" if tag == "div" else "inline")
        except Exception as error:  # the library's errors have no common base
            raise UserError(f"{file}: cannot read the formula {tex!r} ({type(error).__name__}).") from error
        return f'<{tag} class="tb-maths">{mathml}</{tag}>'

    return _FORMULA.sub(draw, markup)
