"""`loop schema`: a JSON Schema for editors."""

import json

import click

from geneseed_loop.catalog import models
from geneseed_loop.cli.base import command, say

DIALECT = "https://json-schema.org/draft/2020-12/schema"
MODELS: dict[str, type[models.Model]] = {
    "template": models.Template,
    "brick": models.BrickFile,
    "settings": models.Settings,
    "bundle": models.Manifest,
    "tasks": models.TaskFile,
}


@command("schema")
@click.argument("kind", type=click.Choice(list(MODELS)))
def schema_command(kind: str) -> None:
    schema = {"$schema": DIALECT, **MODELS[kind].model_json_schema()}
    say(json.dumps(schema, indent=2))
