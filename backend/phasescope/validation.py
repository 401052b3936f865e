"""What pydantic found wrong with some settings, in sentences for the person who typed them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

_MOST_FIELDS = 5
_RULES = {
    "missing": "is needed",
    "extra_forbidden": "is not a known setting",
    "int_parsing": "must be a whole number",
    "int_from_float": "must be a whole number",
    "int_type": "must be a whole number",
    "float_parsing": "must be a number",
    "float_type": "must be a number",
    "finite_number": "must be a finite number",
    "bool_parsing": "must be true or false",
    "string_type": "must be text",
    "list_type": "must be a list",
    "tuple_type": "must be a list",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "literal_error": "must be {expected}",
    "union_tag_invalid": "must be one of {expected_tags}",
    "string_too_short": "cannot be empty",
    "string_too_long": "can have at most {max_length} characters",
    "too_short": "needs {min_length} or more entries",
    "too_long": "can have at most {max_length} entries",
}


def complaints(errors: Iterable[Mapping[str, Any]], label: Callable[[str], str] = str) -> str:
    """One sentence a field, from `ValidationError.errors()`. `label` gives a field's name."""
    sentences: dict[str, str] = {}
    for error in errors:
        names = [part for part in error["loc"] if isinstance(part, str)]
        field = label(names[-1]) if names else "The input"
        sentences.setdefault(field, _sentence(field, error))
    return " ".join(list(sentences.values())[:_MOST_FIELDS])


def _sentence(field: str, error: Mapping[str, Any]) -> str:
    context = error.get("ctx", {})
    if error["type"] == "value_error":
        # One of our own validators, whose message is written for users.
        return str(context["error"]).rstrip(".") + "."
    if error["type"] not in _RULES:
        return f"{field} cannot be {error['input']!r:.60}."
    return f"{field} {_RULES[error['type']].format_map(context)}."
