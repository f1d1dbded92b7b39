"""Read a note in JSON, which may have any shape. Imports no decoder."""

import json
from contextlib import suppress

from dedupd.index.metadata.model import note_limits

Fields = dict[str, object]


def fields_in(data: bytes) -> Fields:
    """Empty unless it is a JSON object within the limits."""
    with suppress(ValueError, RecursionError):
        if not note_limits.JSON.problem(len(data), data):
            return as_fields(json.loads(data))
    return {}


def as_fields(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""
