"""Templates to HTML. Everything is escaped, and a page loads nothing from anywhere."""

import html
from functools import cache
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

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


def _picture(picture: "Picture") -> Markup:
    svg = Markup(picture.svg())  # matplotlib has escaped its text
    return Markup('<div class="picture" role="img" aria-label="{}">{}</div>').format(picture.title, svg)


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
        counted=words.counted,
        listing=words.listing,
        p_value=words.p_value,
        percent=lambda share, decimals=1: f"{share:.{decimals}%}",
        picture=_picture,
        rounded=words.rounded,
    )
    return environment
