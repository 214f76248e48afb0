"""A commented policy for a new project, and the one edit that `init` makes to an existing one."""

import json
import re
import textwrap
from pathlib import Path

from retro_pipeline.core.errors import RetroError
from retro_pipeline.installation.changes import Edit
from retro_pipeline.records.policy import Section
from retro_pipeline.sources.policy_file import parse_policy, policy_keys

HOLDOUT_KEY = ("experiments", "holdout_rate")
_HEADER = """\
# Your intent and thresholds for retro-pipeline. Each key is shown with its default; to change one, remove its `#`.
# A change reaches the hooks with the next `retro run`."""


def commented_policy() -> str:
    lines = [_HEADER]
    for key, info in policy_keys().items():
        indent = "  " * (len(key) - 1)
        if key[0] == "projects":
            continue  # only for --all-projects
        if isinstance(info.default, Section):
            lines.append(f"\n{key[0]}:")
            continue
        lead = f"{indent}## "
        lines += [
            *[""] * (not indent),
            *textwrap.wrap(info.description, 118, initial_indent=lead, subsequent_indent=lead),
        ]
        if isinstance(info.default, list):
            lines += [f"{indent}# {key[-1]}:", *(f"{indent}#   - {item}" for item in info.default)]
        else:
            lines.append(f"{indent}# {key[-1]}: {'' if info.default is None else json.dumps(info.default)}".rstrip())
    return "\n".join(lines) + "\n"


def set_holdout_rate(text: str, path: Path, rate: float) -> tuple[str, Edit]:
    """Returns the policy's text with the rate set and all else unchanged, and the edit that did it."""
    newline = "\r\n" if "\r\n" in text else "\n"
    line = parse_policy(text, path).lines.get(HOLDOUT_KEY)
    if line:
        before = text.split("\n")[line - 1].rstrip("\r")
        after = re.sub(r"(?i)(holdout[_ -]?rate\W?\s*:\s*)[^#}]*[^#}\s]", rf"\g<1>{rate:g}", before)
    elif commented := re.search(r"^ +# holdout_rate:[^\r\n]*", text, re.MULTILINE):
        before, after = commented[0], f"{commented[0].partition('#')[0]}holdout_rate: {rate:g}"
    else:
        has_section = re.search(r"^experiments\s*:", text, re.MULTILINE)
        key = "experiments.holdout_rate" if has_section else f"experiments:{newline}  holdout_rate"
        before, after = "", f"{newline * (text[-1:] not in ('', chr(10)))}{key}: {rate:g}{newline}"
    head, _, tail = text.rpartition(before) if before else (text, "", "")
    try:
        if parse_policy(edited := head + after + tail, path).policy.experiments.holdout_rate == rate:
            return edited, Edit(path="", before=before, after=after)
    except RetroError:
        pass
    raise RetroError(f"{path} has a form that cannot be edited safely. Set experiments.holdout_rate: {rate:g} by hand.")
