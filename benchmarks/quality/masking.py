"""The masker, on synthetic texts that were written without sight of it."""

import random
import re
import string
from collections.abc import Iterator
from pathlib import Path

from benchmarks.quality.common import Record, out_of, read_lines
from benchmarks.results import Table
from retro_pipeline.core.masking import mask

_ALPHANUMERIC = string.ascii_letters + string.digits
_ALPHABETS = {
    "alnum": _ALPHANUMERIC,
    "hex": "0123456789abcdef",
    "upper": string.ascii_uppercase + string.digits,
    "digits": string.digits,
    "b64": _ALPHANUMERIC + "+/",
    "b64url": _ALPHANUMERIC + "-_",
}
_PLACEHOLDER = re.compile(rf"<({'|'.join(_ALPHABETS)}):(\d+)>")
_TELLING_PART = 12  # characters


def _is_masked(row: Record, draw: random.Random) -> bool:
    """A secret counts as masked if no telling part of it is left, and a look-alike if any part is gone."""

    def filled(text: str) -> str:
        return _PLACEHOLDER.sub(lambda found: "".join(draw.choices(_ALPHABETS[found[1]], k=int(found[2]))), text)

    before, after = row["text"].split(row["value"])
    value, before, after = map(filled, (row["value"], before, after))
    masked, length = mask(before + value + after), min(_TELLING_PART, len(value))
    if not row["is_secret"]:
        return value not in masked
    parts = (value[at : at + length] for at in range(len(value) - length + 1))
    return not any(part in masked and part not in before + after for part in parts)


def measure(data: Path | None, split: str) -> Iterator[Table]:
    texts = [row for row in read_lines(Path(__file__).parent / "data/secrets.jsonl") if row["split"] == split]
    draw = random.Random(0)
    masked = [_is_masked(row, draw) for row in texts]
    rows = [
        [name, out_of([own for own, row in zip(masked, texts, strict=True) if row["is_secret"] is is_secret])]
        for name, is_secret in (("Secrets", True), ("Look-alikes", False))
    ]
    yield Table("Masking", ["Values", "Masked"], rows)
