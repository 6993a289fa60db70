"""The report's templates, which escape everything put into them."""

from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rulegrove.services.data.sample import RESOURCES


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(RESOURCES / "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
