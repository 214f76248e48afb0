"""Pushback, with each corpus judged by a model that was trained on the other seven."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.quality.common import out_of
from benchmarks.results import Table
from benchmarks.synthetic_pushback import Labelled, language_of, synthetic_turns
from benchmarks.train_pushback import fit, labelled_turns
from retro_pipeline.language.pushback.model import Estimate, shipped_model

_FEWEST_FOR_A_RATE = 200


def _judged_by_the_others(turns: Sequence[Labelled], split: str) -> Iterator[tuple[Labelled, Estimate]]:
    for corpus in sorted({turn.corpus for turn in turns}):
        model = fit([turn for turn in turns if turn.corpus != corpus])
        own = [turn for turn in turns if (turn.corpus, turn.split) == (corpus, split)]
        yield from zip(own, model.estimate([turn.follow_up for turn in own]), strict=True)


def _by_language(title: str, judged: Sequence[tuple[Labelled, Estimate]]) -> Table:
    rows = []
    for language in sorted({language_of(turn.follow_up.text) for turn, _ in judged}):
        own = [(one.is_pushback, it.is_pushback) for one, it in judged if language_of(one.follow_up.text) == language]
        truth, found = np.array(own).T
        rows.append([language, f"{len(own):,}", truth.sum(), (truth & found).sum(), (~truth & found).sum()])
        rows[-1].append(f"{f1_score(truth, found, zero_division=0):.3f}")
    return Table(title, ["Language", "Turns", "Pushback", "Found", "False alarms", "F1"], rows)


def measure(data: Path | None, split: str) -> Iterator[Table]:
    held_out = list(synthetic_turns("test"))
    estimates = shipped_model().estimate([turn.follow_up for turn in held_out])
    yield _by_language("Held-out synthetic turns, each in two settings", list(zip(held_out, estimates, strict=True)))
    if not (turns := labelled_turns(data)):
        return
    judged = list(_judged_by_the_others(turns, split))
    truth = [turn.is_pushback for turn, _ in judged]
    by_length = [15 <= len(turn.follow_up.text.encode()) <= 200 for turn, _ in judged]
    ours = f1_score(truth, [found.is_pushback for _, found in judged])
    rows = [
        ["Any turn of 15 to 200 bytes", f"{f1_score(truth, by_length):.2f}", ""],
        ["Ours", f"{ours:.3f}", f"{roc_auc_score(truth, [found.probability for _, found in judged]):.3f}"],
    ]
    yield Table(f"Pushback in {len(judged):,} turns", ["Detector", "F1", "AUC"], rows)
    yield _by_language("Pushback by language", judged)

    real = [(turn, found) for turn, found in judged if turn.is_pushback]
    rows = [
        ["Quotable turns that are pushback", out_of([turn.is_pushback for turn, found in judged if found.is_quotable])],
        ["Pushback that is quotable", out_of([found.is_quotable for _, found in real])],
        ["Pushback with the right kind", out_of([turn.kind == found.kind for turn, found in real])],
        ["Pushback with the right theme", out_of([turn.theme == found.theme for turn, found in real])],
    ]
    yield Table("Quotes, kinds and themes", ["Turns", "Share"], rows)

    rows = []
    for corpus in sorted({turn.corpus for turn in turns}):
        own = [(turn.is_pushback, found.probability) for turn, found in judged if turn.corpus == corpus]
        if len(own) >= _FEWEST_FOR_A_RATE:
            rows.append([corpus, f"{len(own):,}", *(f"{mean:.1%}" for mean in np.mean(own, axis=0))])
    yield Table("Rates", ["Corpus", "Turns", "Labelled", "Estimated"], rows)
