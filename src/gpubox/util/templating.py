"""Jinja2, set up once for Dockerfiles, scripts and pages."""

import re
import shlex
from functools import cache
from pathlib import Path
from typing import Any

import jinja2


def render(template: Path, /, **values: object) -> str:
    return _usual(template.parent).get_template(template.name).render(values)


def environment(folder: Path, **options: Any) -> jinja2.Environment:
    """For templates that need filters or options of their own."""
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        undefined=jinja2.StrictUndefined,
        autoescape=jinja2.select_autoescape(["html.j2", "svg.j2"]),
        trim_blocks=True,
        keep_trailing_newline=True,
        **options,
    )
    made.filters["shell"] = shlex.quote
    made.filters["docker"] = lambda text: '"' + re.sub(r'([\\"$])', r"\\\1", text) + '"'
    return made


_usual = cache(environment)
