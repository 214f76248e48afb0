"""Accuracy of the failure-mode classifier, beside two baselines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.quality.common import read_lines
from benchmarks.results import Table
from retro_pipeline.embedding.onnx import OnnxEmbedder
from retro_pipeline.language.failure_modes import classify_modes
from retro_pipeline.records.failure_modes import UNCLASSIFIED

_SENTENCES = Path(__file__).parent / "data" / "mode_sentences.jsonl"
_PUBLIC_SETS = {"debugbench": "explanations.jsonl", "swebench_pro": "failures.jsonl"}
_KEYWORDS = {
    "misread_requirements": ("misread", "misunderst", "misinterpret", "requirement"),
    "missed_edge_case": ("edge case", "corner case", "boundary", "empty"),
    "wrong_scope": ("scope", "unrelated"),
    "syntax_error": ("syntax", "parenthes", "colon", "indent", "unclosed"),
    "type_error": ("typeerror", "type error", "type mismatch", "wrong type"),
    "logic_error": ("logic", "incorrect", "wrong", "off-by-one"),
    "import_error": ("import", "module"),
    "test_flakiness": ("flak", "intermittent", "random"),
    "setup_failure": ("setup", "install", "environment"),
    "timeout": ("timeout", "timed out", "too long"),
    "premature_commit": ("premature", "commit", "pushed"),
    "incomplete_fix": ("incomplete", "partial"),
    "regression": ("regression", "broke", "no longer"),
    "tool_misuse": ("tool", "command"),
    "context_exhaustion": ("context", "token"),
}


class Case(NamedTuple):
    text: str
    modes: list[str]


def measure(data: Path | None, split: str) -> Iterator[Table]:
    """One row for each set and method. The synthetic sentences are all held out, so they count as `test`."""
    embed = OnnxEmbedder().embed
    rows = []
    for name, cases in _sets(data, split):
        texts = [case.text for case in cases]
        most_common = Counter(mode for case in cases for mode in case.modes).most_common(1)[0][0]
        answers = {
            "ours": classify_modes(texts, embed),
            "ours, cues alone": classify_modes(texts),
            "keywords": [_by_keywords(text) for text in texts],
            "most common mode": [most_common] * len(texts),
        }
        rows += [[f"{name} ({len(cases)})", method, *_figures(cases, given)] for method, given in answers.items()]
    yield Table("Failure modes", ["Set (rows)", "Method", "Accuracy", "Macro-F1", "Unclassified"], rows)


def _sets(data: Path | None, split: str) -> Iterator[tuple[str, list[Case]]]:
    for name, file_name in _PUBLIC_SETS.items():
        if data is not None and (path := data / "labelled" / name / file_name).exists():
            rows = [row for row in read_lines(path) if row["split"] == split and row["modes"]]
            yield name, [Case(row["text"], row["modes"]) for row in rows]
    if split == "test" and _SENTENCES.exists():
        yield "mode_sentences", [Case(row["text"], [row["mode"]]) for row in read_lines(_SENTENCES)]


def _by_keywords(text: str) -> str:
    hits = {mode: sum(word in text.lower() for word in words) for mode, words in _KEYWORDS.items()}
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] else UNCLASSIFIED


def _figures(cases: Sequence[Case], answers: Sequence[str]) -> tuple[float, float, float]:
    """Any listed mode counts. For F1, modes that a row lists together are one class, named after the first."""
    class_of = {mode: case.modes[0] for case in cases for mode in case.modes}
    pairs = [(case.modes[0], class_of.get(answer, answer)) for case, answer in zip(cases, answers, strict=True)]
    true = Counter(label for label, _ in pairs)
    given = Counter(answer for _, answer in pairs)
    right = Counter(label for label, answer in pairs if label == answer)
    return (
        sum(answer in case.modes for case, answer in zip(cases, answers, strict=True)) / len(cases),
        sum(2 * right[label] / (true[label] + given[label]) for label in true) / len(true),
        answers.count(UNCLASSIFIED) / len(cases),
    )
