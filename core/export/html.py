"""Renders the HTML templates in `resources/templates`, escaping all substituted values."""

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from antlab.resources import RESOURCE_DIRECTORY

_TEMPLATES = Environment(
    loader=FileSystemLoader(RESOURCE_DIRECTORY / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def render_template(template: str, **values: object) -> str:
    """Return the template file named `template`, rendered with `values`."""
    return _TEMPLATES.get_template(template).render(values)
