"""The dashboard's drawing callback as a browser sends it, without a browser."""

CALLBACK = "/_dash-update-component"


def question(view, drawn=None):
    """The request that redraws the panels which are stale in `view`, or all of them."""
    asked = {"view": view, "drawn": drawn or {}, "poll": False}
    return {
        "output": "answer.data",
        "outputs": {"id": "answer", "property": "data"},
        "inputs": [{"id": "question", "property": "data", "value": asked}],
        "changedPropIds": ["question.data"],
    }


def only(panel):
    """A browser's records, in which nothing is stale but one panel."""
    fresh = {"read": {}, "busy": False, "digest": ""}
    return {"header": fresh, "page": fresh, panel: fresh | {"read": {"stale": "yes"}}}


def drawn(answer):
    """The records that a browser keeps of an answer."""
    return answer["response"]["answer"]["data"]["drawn"]
