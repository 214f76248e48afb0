"""Takes the manual's examples, so that tests run them as they are printed."""

import re

from retro_pipeline_tests.helpers.project import CHECKOUT

DOCS = CHECKOUT / "docs"


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]
