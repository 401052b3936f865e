"""YAML, read like the JSON with the same content."""

import itertools
import json
import re
from collections.abc import Sequence
from typing import Any

from phasescope.readers import limits
from phasescope.readers.errors import ReadError
from phasescope.readers.files import File
from phasescope.readers.formats.documents import document_items
from phasescope.readers.log import Log
from phasescope.readers.tables.text import open_text
from phasescope.readers.theta.sidecars import Item

_PADDED = re.compile(r"0\d+")
_MOST_REPEATS = 100
"""Aliases may make a document at most this many times as long as its file."""


def claims(file: File) -> bool:
    return file.suffix in (".yaml", ".yml")


def read(file: File, log: Log) -> Sequence[Item]:
    """Only the file's nodes are read: a loader would take the bit string 0011 for the octal 9."""
    import yaml

    size = file.path.stat().st_size
    limits.check(size, limits.JSON_BYTES, "bytes of YAML")
    nodes = itertools.count(1)

    def content(node: Any) -> Any:
        limits.check(next(nodes), _MOST_REPEATS * size, "values or more, with its aliases")
        if isinstance(node, yaml.MappingNode):
            return {str(key.value): content(value) for key, value in node.value}
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _scalar(node.value)
        if any(_PADDED.fullmatch(item.value) for item in node.value if item.id == "scalar"):
            return [item.value if item.id == "scalar" else content(item) for item in node.value]
        return [content(item) for item in node.value]

    try:
        with open_text(file.path) as stream:
            documents = [content(node) for node in yaml.compose_all(stream.read(), yaml.BaseLoader)]
    except yaml.MarkedYAMLError as error:
        cause = f"{error.problem}, in row {error.problem_mark.line + 1}"
        raise ReadError(f"It is cut short or not valid YAML: {cause}.") from None
    return document_items(documents[0] if len(documents) == 1 else documents, log)


def _scalar(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
