"""The file that tells the hooks what is enforced. It is replaced whole, so a reader takes no lock."""

import json
from collections import namedtuple
from collections.abc import Iterable

from retro_pipeline.core import limits
from retro_pipeline.core.diagnosis import tool_data
from retro_pipeline.core.diagnosis.project_tasks import ProjectTasks, Script

FORMAT = 1

# `demand` is the check in words.
Rule = namedtuple("Rule", "rule_id proposal_id check mode text place demand")


class EnforcementIndex:
    def __init__(self, rules: Iterable[Rule], tasks: ProjectTasks) -> None:
        # A rule that is enforced anew has a new key, and so inherits nothing from the time between.
        self.rules = {f"{rule.rule_id} {rule.proposal_id}": rule for rule in rules}
        self.tasks = tasks

    def encode(self) -> str:
        """Returns the index as JSON. It includes the data on tools, since a hook has no time to parse their TOML."""
        content = {"format": FORMAT, "rules": [rule._asdict() for rule in self.rules.values()]}
        tasks = {"scripts": self.tasks.scripts, "declared": self.tasks.declared, "tools": tool_data.parsed_entries()}
        return json.dumps(content | tasks) + "\n"


def read_index(path: str) -> EnforcementIndex:
    """Reads the index of enforced rules.

    Raises OSError or ValueError for one that is missing, damaged or of another format.
    """
    with limits.open_input(path, limits.DOCUMENT) as file:
        content = json.loads(file.read())
    try:
        if content["format"] != FORMAT:
            raise ValueError(f"another version of retro-pipeline wrote {path}")
        tasks = ProjectTasks(map(Script._make, content["scripts"]), map(tuple, content["declared"]))
        index = EnforcementIndex((Rule(**fields) for fields in content["rules"]), tasks)
        tool_data.offer(content["tools"])
    except (KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged") from error
    return index
