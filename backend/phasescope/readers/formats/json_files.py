"""JSON, also with one document in each row, and counts as Python prints them."""

import json
import re
from collections.abc import Sequence

from phasescope.readers import limits
from phasescope.readers.errors import ReadError
from phasescope.readers.files import File
from phasescope.readers.formats.documents import document_items
from phasescope.readers.log import Log
from phasescope.readers.tables.text import open_text
from phasescope.readers.theta.sidecars import Item


def claims(file: File) -> bool:
    braced = re.match(rb"\s*(Counter\()?\{", file.start)
    return bool(braced) or file.suffix in (".json", ".jsonl", ".ndjson")


def read(file: File, log: Log) -> Sequence[Item]:
    limits.check(file.path.stat().st_size, limits.JSON_BYTES, "bytes of JSON")
    with open_text(file.path) as stream:
        text = stream.read()
    if re.match(r"\s*\{.*\}\s*\n\s*\{", text):  # One document in each row.
        text = "[" + re.sub(r"(?<=\S)(?=[ \t]*\n\s*\S)", ",", text) + "]"
    if printed := re.fullmatch(r"\s*(?:Counter\()?(\{'.*\})\)?\s*", text, re.S):
        text = printed[1].replace("'", '"')
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise ReadError(
            f"It is cut short or not valid JSON: {error.msg}, in row {error.lineno}."
        ) from None
    return document_items(document, log)
