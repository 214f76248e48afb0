"""The Memory MCP server's file: JSON Lines of entities and relations. It is only ever read."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from retro_pipeline.core import limits
from retro_pipeline.core.files import read_text
from retro_pipeline.core.json_values import as_string
from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip
from retro_pipeline.language.advice import tagged_parts
from retro_pipeline.records.preferences import Cluster
from retro_pipeline.sources.json_lines import parse_object

_REJECTED, _SIGNAL_LOG = "workflow:rejected_proposal", "lp:_internal:signal_log"
_CATEGORIES = {"template_modification": "template_update"}
_TOPIC = re.compile(rf"(?:lp:)?((?:{'|'.join(get_args(Cluster))}):[\w-]+)")
_BARE_TOPIC = re.compile(r"topic\W+([\w-]+)", re.IGNORECASE)
_COUNTER = re.compile(r"counter\W+(\d{1,3}(?:\.\d+)?)", re.IGNORECASE)
_LABEL = re.compile(r"^(?:proposal(?: type)?|title)\s*:\s*", re.IGNORECASE)


@dataclass
class Memory:
    known: list[tuple[str, str]] = field(default_factory=list)  # each entity's name, with something that it says
    preferences: dict[str, str] = field(default_factory=dict)
    pending: dict[str, float] = field(default_factory=dict)
    rejected: list[str] = field(default_factory=list)
    rejected_categories: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)


def read_memory(path: Path) -> Memory:
    memory = Memory()
    try:
        lines = read_text(path, limits.COLLECTION).split("\n")
    except (OSError, ValueError) as error:
        memory.problems.append(f"{path} cannot be read: {getattr(error, 'strerror', error)}")
        return memory
    for number, line in ((number, line) for number, line in enumerate(lines, 1) if line.strip()):
        record = parse_object(line.encode()) or {}
        said, name = record.get("observations"), mask(as_string(record.get("name")))
        if record.get("type") == "relation":
            continue
        if not (name and isinstance(said, list)):
            memory.problems.append(f"{path}, line {number}: neither an entity nor a relation")
        elif unread := _add(memory, name, [clip(mask(as_string(one)), 1000) for one in said if as_string(one)]):
            memory.problems.append(f"{path}, line {number}: no topic and counter in “{clip(unread, 60)}”")
    return memory


def _add(memory: Memory, name: str, observations: list[str]) -> str | None:
    """Adds an entity's observations to the memory. Returns one that it could not read, if any."""
    if name == _SIGNAL_LOG:
        return next(iter([one for one in observations if not _add_pending(memory, one)]), None)
    if name.startswith(_REJECTED):
        if category := name.removeprefix(_REJECTED).strip(":"):
            memory.rejected_categories.add(_CATEGORIES.get(category, category))
        told = (one for one in observations if not one.lower().startswith(("rejected on", "reason")))
        memory.rejected += [_LABEL.sub("", _gist(one)) for one in told]
    elif observations and not name.startswith("lp:_internal"):
        memory.known += [(name, _gist(one)) for one in observations]
        memory.preferences |= {name: _gist(observations[0])} if name.startswith("lp:") else {}
    return None


def _add_pending(memory: Memory, observation: str) -> bool:
    named, bare, counter = (pattern.search(observation) for pattern in (_TOPIC, _BARE_TOPIC, _COUNTER))
    if topic := named[1] if named else bare and f"defaults:{bare[1]}":
        memory.pending |= {f"lp:{topic}": float(counter[1])} if counter else {}
    return bool(topic and counter)


def _gist(observation: str) -> str:
    """Returns what a tagged observation says to do, without its evidence and scope."""
    tagged = tagged_parts(observation)
    return tagged.get("action") or tagged.get("what") or observation
