"""A question of the first screen with its answer, as the terminal, the dashboard and the page all show it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Item:
    text: str
    note: str = ""  # stays whole where the text is cut
    quote: str = ""
    action: str = ""
    subject_id: str = ""  # the issue, theme or rule that it is about, for the page to link to

    def __str__(self) -> str:
        return f"{self.text} {self.note}".rstrip()


@dataclass(frozen=True)
class Answer:
    question: str
    text: str
    items: tuple[Item, ...] = ()
    rest: str = ""  # one line for all that is not among the items
    topic: str = ""  # the part of the page that has more
