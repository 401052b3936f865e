"""Forms, generated from the pydantic settings that Python and the API use too."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import dash_mantine_components as dmc
from dash import html
from pydantic import BaseModel

from phasescope_ui.actions import Action, Fields
from phasescope_ui.context import Context
from phasescope_ui.panels import Node
from phasescope_ui.text import label_of
from phasescope_ui.widgets import box, button, present

M = TypeVar("M", bound=BaseModel)
Options = Mapping[str, str] | Sequence[str]

YES_NO = {"true": "yes", "false": "no"}
_CHOICES = {
    "objective": {
        "sr1": "SR1: tell the regions' shots apart",
        "sr2": "SR2: follow the encoder's gradient",
        "sr3": "SR3: follow a latent map's gradient",
    },
    "genetic": {"pooled": "on pooled terms", "sites": "on raw sites", "distance": "for g(r)"},
    "periodic": YES_NO,
    "transpose": YES_NO,
    "method": {"mean": "mean over the shots", "median": "median of means"},
    "empty_sites": {"drop": "drop those shots", "missing": "keep them, with missing sites"},
    "bit_order": {"left": "site 0 on the left", "right": "site 0 on the right"},
}
_WIDE = ("objective", "observable", "theta")


@dataclass(frozen=True)
class Form:
    """Fields whose values reach `act` when the form's button, or Enter, is pressed."""

    context: Context
    act: Action
    arg: str = ""

    def __call__(
        self,
        label: str,
        *children: Node,
        look: str = "filled",
        kind: str = "form",
        beside: Node = None,
        **props: Any,
    ) -> Node:
        submit = button(self.context, self.act, label, self.arg, look, type="submit")
        # Outside a <dialog>, this method makes the browser send nothing.
        parts = present(children)
        return submit and html.Form(
            [*parts, box("submit", beside, submit)], method="dialog", className=kind, **props
        )

    def _props(self, name: str, label: str, about: str, **props: Any) -> dict[str, Any]:
        place = {"action": self.act.__name__, "arg": self.arg, "field": name}
        order = ["label", "input", "description"]
        described = {"description": about.replace("`", ""), "inputWrapperOrder": order}
        props["className"] = "wide" if name in _WIDE else ""
        return {"id": place, "name": name, "label": label, "size": "xs", **described, **props}

    def text(self, name: str, label: str, value: Any = "", about: str = "", hint: str = "") -> Node:
        props = self._props(name, label, about, value=typed(value), placeholder=hint)
        return dmc.TextInput(**props, spellCheck=False, autoComplete="off")

    def lines(self, name: str, label: str, value: str = "", about: str = "") -> Node:
        props = self._props(name, label, about, value=value)
        return dmc.Textarea(**props, spellCheck=False, autosize=True, minRows=3, maxRows=10)

    def select(
        self,
        name: str,
        label: str,
        options: Options,
        value: Any = None,
        about: str = "",
        hint: str = "automatic",
    ) -> Node:
        """With no value it may stay empty. With a list of values, several can be chosen."""
        words = options if isinstance(options, Mapping) else _CHOICES.get(name, {})
        data = [{"value": key, "label": words.get(key, key)} for key in options]
        props = self._props(name, label, about, data=data)
        if isinstance(value, list | tuple):
            return box("wide", dmc.MultiSelect(**props, value=list(value)))
        chosen = typed(value) or None
        return dmc.Select(**props, value=chosen, allowDeselect=not chosen, placeholder=hint)

    def settings(
        self,
        model: type[BaseModel],
        first: Sequence[str],
        values: Fields | None = None,
        without: Iterable[str] = (),
    ) -> Node:
        """The fields `first`, and the rest of the model's folded away beneath them."""
        schemas = _schemas(model)
        rest = [name for name in schemas if name not in (*first, *without)]

        def fields(names: Iterable[str]) -> Node:
            return box("fields", *(self._field(n, schemas[n], values or {}) for n in names))

        more = rest and html.Details([html.Summary("More settings"), fields(rest)])
        return box("stack", first and fields(first), more) if first or more else None

    def _field(self, name: str, schema: dict[str, Any], values: Fields) -> Node:
        label = label_of(name)
        value, about = values.get(name, schema.get("default")), schema.get("description", "")
        if schema.get("type") == "boolean":
            return self.select(name, label, YES_NO, value, about)
        if "enum" in schema:
            hint = "off" if name == "genetic" else "automatic"
            return self.select(name, label, schema["enum"], value, about, hint)
        if _several(schema):
            return self.select(name, label, schema["items"]["enum"], value, about)
        return self.text(name, label, value, about, "automatic" if "default" in schema else "")


@cache
def _schemas(model: type[BaseModel]) -> dict[str, dict[str, Any]]:
    """Each field's JSON schema, with `X | None` reduced to X."""
    fields = model.model_json_schema()["properties"].items()
    return {name: schema.get("anyOf", [{}])[0] | schema for name, schema in fields}


def _several(schema: dict[str, Any]) -> bool:
    """Whether the field is a list to choose several from. The browser joins them with commas."""
    return "enum" in schema.get("items", {}) and bool(schema.get("default"))


def typed(value: Any) -> str:
    """A value as a field shows it."""
    if isinstance(value, list | tuple):
        return ", ".join(map(typed, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def parse(model: type[M], fields: Fields) -> M:
    """The model from those fields that are its own. An empty one takes its default."""
    given = {name: fields[name] for name in model.model_fields if fields.get(name)}
    for name, schema in _schemas(model).items():
        if _several(schema) and name in given:
            given[name] = given[name].split(",")
    return model.model_validate(given)
