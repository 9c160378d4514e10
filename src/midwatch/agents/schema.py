"""A role's result as JSON Schema, in the small subset that model services accept."""

from typing import Any

from msgspec import inspect

from midwatch.core.results import FROM_DRIVERS, RESULTS, Role

_PLAIN = {inspect.StrType: "string", inspect.IntType: "integer", inspect.FloatType: "number"}


def schema(role: Role, *, strict: bool) -> dict[str, Any]:
    """The strict form requires every field, and lets null stand in for one that is left out."""

    def describe(kind: inspect.Type) -> dict[str, Any]:
        match kind:
            case inspect.StructType(fields=every):
                fields = [f for f in every if f.name not in FROM_DRIVERS]
                tag = {"do": words([kind.tag])} if kind.tag_field == "do" else {}
                return {
                    "type": "object",
                    "properties": tag | {f.name: field(f) for f in fields},
                    "required": [*tag, *(f.name for f in fields if strict or f.required)],
                    "additionalProperties": False,
                }
            case inspect.UnionType(types=types):
                forms = [describe(t) for t in types if not isinstance(t, inspect.NoneType)]
                return forms[0] if len(forms) == 1 else {"anyOf": forms}
            case inspect.EnumType(cls=members):
                return words([member.value for member in members])
            case inspect.LiteralType(values=values):
                return words(list(values))
            case inspect.ListType(item_type=item):
                return {"type": "array", "items": describe(item)}
        return {"type": _PLAIN[type(kind)]}

    def words(values: list[Any]) -> dict[str, Any]:
        return {"type": "string", "enum": values}

    def field(spec: inspect.Field) -> dict[str, Any]:
        described = describe(spec.type)
        return described if spec.required else {"anyOf": [described, {"type": "null"}]}

    return describe(inspect.type_info(RESULTS[role]))
