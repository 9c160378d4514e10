"""A refused request body, as a sentence that a form can show beside the field."""

import re

from msgspec import inspect

from midwatch.core.text import one_line
from midwatch.errors import InputError

# msgspec names the place only in its message.
_PLACE = re.compile(r"(?: - at `\$\.|missing required field `)(\w+)")


def refusal(record: type, error: Exception) -> InputError:
    message = (
        f"The body is refused: {one_line(str(error), 300)}. "
        "Send a JSON object in UTF-8, as /openapi.json describes."
    )
    info, place = inspect.type_info(record), _PLACE.search(str(error))
    assert isinstance(info, inspect.StructType)
    for field in info.fields:
        if place and field.name == place[1]:
            return InputError(message, field=field.name, advice=_wanted(field.type))
    return InputError(message)


def _wanted(kind: inspect.Type) -> str:
    match kind:
        case inspect.UnionType():
            return _wanted(kind.types[0])
        case inspect.Metadata():
            return _wanted(kind.type)
        case inspect.IntType(ge=int(least), le=int(most)):
            return f"Give a whole number from {least:,} to {most:,}."
        case inspect.FloatType(le=highest) if highest:
            return f"Give a number above 0 and up to {highest:,.0f}."
        case inspect.StrType(max_length=int(most)):
            return f"Give some text, of at most {most:,} characters."
        case inspect.StrType():
            return "Give some text."
        case inspect.ListType(max_length=int(most)):
            return f"Give a list of at most {most:,} entries."
    return "Choose one of the values on offer."
