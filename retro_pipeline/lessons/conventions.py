"""Which lessons are about which lint rule or file, and for which kind of file a lint rule holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from retro_pipeline.hooks.index import signature_of_files
from retro_pipeline.language.pattern_wording import details_of
from retro_pipeline.records.history import Failure
from retro_pipeline.records.lessons import Lesson
from retro_pipeline.store.store import Store

_PLACE = re.compile(r"[\w-]+\.[A-Za-z]{1,6}(?=:\d|\(\d)")
_FIRST_NAME = re.compile(r"`([^`]+)`")


def lessons_by_subject(failures: Sequence[Failure], lessons: Sequence[Lesson]) -> dict[str, Lesson]:
    """Returns, for each lint rule or file of the failures, the lesson that opens with it. The commonest comes first."""
    by_name: dict[str, Lesson] = {}
    for lesson in sorted(lessons, key=lambda one: -one.session_count):
        if named := _FIRST_NAME.search(lesson.text):
            by_name.setdefault(named[1].rpartition("/")[2], lesson)
    found = ((subject, by_name.get(subject.rpartition("/")[2])) for subject, _ in details_of(failures))
    return {subject: lesson for subject, lesson in found if lesson}


def conventions(store: Store, lessons: Sequence[Lesson]) -> dict[str, list[Lesson]]:
    """Returns the lessons about lint rules by the key of the files that broke them, the most broken rule first."""
    found = defaultdict(list)
    signatures = {one for one in store.values(Failure, "signature", origin="evidence") if str(one).startswith("lint|")}
    of_lint = store.select(Failure, signature=signatures)
    for rule, lesson in lessons_by_subject(of_lint, lessons).items():
        places = (_PLACE.search(one.description) for one in of_lint if rule in (one.details or ()))
        for key, _ in Counter(signature_of_files(place[0]) for place in places if place).most_common(2):
            found[key].append(lesson)
    return found
