"""Shortens the schemas that the SDK generates. The server still checks arguments and results against the full ones."""

from typing import Any

Schema = dict[str, Any]


def short_input(schema: Schema) -> Schema:
    """Shortens a tool's input schema, which a client puts into the model's context in every session."""
    arguments = {name: _argument(one) for name, one in schema["properties"].items()}
    return _without(schema, "title") | {"properties": arguments}


def _argument(schema: Schema) -> Schema:
    """Drops an argument's title, which repeats its name, and its null choice, which is the same as omitting it."""
    choices = [one for one in schema.get("anyOf", ()) if one != {"type": "null"}]
    if len(choices) == 1:
        schema = choices[0] | _without(schema, "anyOf")
    return _without(schema, "title")


def short_output(schema: Schema) -> Schema:
    """Reduces a tool's output schema to the names of its keys, since any answer shows what is inside them."""
    return {"type": "object", "properties": {name: {} for name in schema["properties"]}}


def _without(schema: Schema, keyword: str) -> Schema:
    return {key: value for key, value in schema.items() if key != keyword and value is not None}
