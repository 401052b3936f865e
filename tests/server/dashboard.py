"""The dashboard's callbacks as a browser sends them, without a browser."""

CALLBACK = "/_dash-update-component"


def redraw(dependencies, panel, view):
    """The request that draws one panel. `dependencies` is the answer of `/_dash-dependencies`."""

    def part(kind, prop, **value):
        return {"id": {"panel": panel, "part": kind}, "property": prop, **value}

    return {
        "output": next(c["output"] for c in dependencies if '"content"' in c["output"]),
        "outputs": [part("content", "children"), part("drawn", "data"), part("clock", "disabled")],
        "inputs": [part("ask", "data", value={"view": view})],
        "state": [part("drawn", "data", value={"name": panel, "digest": ""})],
        "changedPropIds": [],
    }


def panels(answer):
    """By name, the fields of the view that each panel in a callback's answer has read."""
    if isinstance(answer, dict) and {"name", "read"} <= answer.keys():
        return {answer["name"]: answer["read"]}
    inner = (
        answer.values() if isinstance(answer, dict) else answer if isinstance(answer, list) else ()
    )
    return {name: read for item in inner for name, read in panels(item).items()}
