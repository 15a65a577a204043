"""Templates to HTML. Everything is escaped, and a page loads nothing from anywhere."""

import html
import re
from functools import cache
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup, escape

from glassmine.base import words

if TYPE_CHECKING:
    from glassmine.draw.picture import Picture


def render(template: str, **context: Any) -> str:
    """A template of this package. Pages extend ``page.html``, which holds the style."""
    return _environment().get_template(template).render(context)


def in_notebook(page: str, height: int = 640) -> str:
    """A whole page for ``_repr_html_``, framed so that its style and the notebook's stay apart."""
    style = f"width:100%;height:{height}px;border:0;resize:vertical"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


def _picture(picture: Picture) -> Markup:
    svg = Markup(picture.svg())  # matplotlib has escaped its text
    return Markup('<div class="picture" role="img" aria-label="{}">{}</div>').format(picture.title, svg)


def _sentence(text: str) -> Markup:
    """One of our messages, with the names of settings set as code."""
    return Markup(re.sub(r"`([a-z_]+)`", r"<code>\1</code>", str(escape(text))))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("glassmine.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        amount=words.amount,
        capital=lambda text: text[:1].upper() + text[1:],
        counted=words.counted,
        listing=words.listing,
        p_value=words.p_value,
        percent=lambda share, decimals=1: f"{share:.{decimals}%}",
        picture=_picture,
        rounded=words.rounded,
        sentence=_sentence,
    )
    return environment
