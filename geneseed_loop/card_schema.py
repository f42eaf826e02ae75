"""The JSON Schema of a card, for the faces that tell an agent what one looks like."""

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaValue

from geneseed_loop.engine.risk import WEIGHTS
from geneseed_loop.protocol import Card


def card_schema() -> JsonSchemaValue:
    """With the actions listed. `Card` takes any, so that the engine can refuse others in its own words."""
    schema = TypeAdapter(Card).json_schema()
    schema["properties"]["actions"]["items"]["enum"] = list(WEIGHTS)
    return schema
