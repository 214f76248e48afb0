"""The skills, as `retro init` and the plugin give them."""

import re
from importlib.resources import files

from retro_pipeline.core.text import digest

SKILLS = ("retrospect", "meta-retrospect", "rule-checks")
_SEAL = re.compile(r"\n<!-- Written by retro-pipeline \((\w+)\)\. Once edited, it is yours and is left alone\. -->\n\Z")


def skill_text(name: str, command: str = "retro") -> str:
    """Returns the text of a skill's file.

    `command` is how the agent's shell calls `retro`. The last line tells later whether anyone has edited it.
    """
    text = (files(__package__) / "skills" / f"{name}.md").read_text("utf-8").replace("@RETRO@", command)
    return f"{text}\n<!-- Written by retro-pipeline ({digest(text)}). Once edited, it is yours and is left alone. -->\n"


def is_ours_and_unedited(text: str) -> bool:
    text = text.replace("\r\n", "\n")
    return (seal := _SEAL.search(text)) is not None and digest(text[: seal.start()]) == seal[1]
