"""Valid files for an author to start from."""

import json
import re
from pathlib import Path

from geneseed_loop.catalog.catalog import FOLDERS, SUFFIXES, Catalog, Kind
from geneseed_loop.catalog.documents import read_text
from geneseed_loop.catalog.models import KEBAB
from geneseed_loop.catalog.templates import LARGEST
from geneseed_loop.engine.errors import LoopError

BRICK = """\
---
name: {name}
description: Say in one line what this node does
effect: read
agent: reviewer
outcomes: pass, fail
---
Read the unit's diff (`git diff <base>`, and the new files) and change nothing.
Say here what to look for, and what counts as a fault.
Report `pass` if you find none.
Report `fail` otherwise, with the file, the line and the remedy in the note.
"""


def create(catalog: Catalog, kind: Kind, name: str, origin: str, source: str) -> Path:
    if not re.fullmatch(KEBAB, name):
        raise LoopError(f"`{name}` is not kebab-case. Choose a name like `my-{kind}`.")
    path = catalog.origins[origin] / FOLDERS[kind] / (name + SUFFIXES[kind])
    if path.exists():
        raise LoopError(f"{path} exists. Edit it, or choose another name.")
    if kind == "brick" and name in catalog.entries[kind]:  # an override starts as what it replaces
        text = read_text(catalog.entries[kind][name].path)
    elif kind == "brick":
        text = BRICK.format(name=name)
    else:
        catalog.template(source)  # raises if it is broken
        template = json.loads(read_text(catalog.entry("template", source).path, LARGEST))
        template["name"] = name
        text = _layout(template)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def _layout(template: dict[str, object]) -> str:
    """One edge, loop or rule to a line."""
    members = []
    for key, value in template.items():
        if key in ("edges", "loops", "rules") and isinstance(value, list):
            items = ",\n".join(f"    {_json(item)}" for item in value)
            members.append(f'  "{key}": [\n{items}\n  ]')
        else:
            members.append(f'  "{key}": {_json(value)}')
    return "{\n" + ",\n".join(members) + "\n}\n"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
