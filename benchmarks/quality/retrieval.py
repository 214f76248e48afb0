"""How well lessons are found, by `retro lessons` and by the prompt hook, and how often the hook speaks out of turn."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.quality.common import labelled, out_of, retrospections, scratch, unrelated_titles
from benchmarks.results import Table
from retro_pipeline.embedding.onnx import OnnxEmbedder
from retro_pipeline.hooks.events import for_prompt
from retro_pipeline.hooks.index import Index
from retro_pipeline.lessons.current import CurrentLessons
from retro_pipeline.lessons.hook_index import published
from retro_pipeline.lessons.ranking import LessonSearch
from retro_pipeline.sources.transcripts import who_said_what


@contextmanager
def _ledger_of(texts: Sequence[str]) -> Iterator[tuple[CurrentLessons, Index]]:
    """The real pipeline's lessons and index. The sessions have no goal, which would give the answer away."""
    with scratch() as project:
        project.analyse([{"learnings": [{"insight": text, "confidence": 0.9}]} for text in texts])
        with published(project.workspace) as current, closing(Index(str(project.workspace.index))) as index:
            yield current, index


def _is_a_prompt(who: str, text: str) -> bool:
    return who == "person" and not text.startswith("The user doesn't want")


def _typed_prompts(folder: Path) -> list[str]:
    return sorted(
        {text for path in folder.rglob("*.jsonl") for who, text in who_said_what(path) if _is_a_prompt(who, text)}
    )


def measure(data: Path | None, split: str) -> Iterator[Table]:
    if not data:
        return
    rows, tasks = labelled(data, "reflexion/reflections.jsonl", split), labelled(data, "reflexion/tasks.jsonl", split)
    texts, asked = [row["text_masked"] for row in rows], [task for task in tasks if task["has_reflections"]]
    queries, titles = [task["text"] for task in asked], unrelated_titles(data, split)
    go_prompts, home_prompts = (
        _typed_prompts(data / "transcripts" / name) for name in ("claude-one-project", "claude-home")
    )

    def hit_rate(found: Sequence[str | None]) -> float:
        return sum(own == task["task"] for own, task in zip(found, asked, strict=True)) / len(asked)

    model, tf_idf = OnnxEmbedder(), TfidfVectorizer(stop_words="english", sublinear_tf=True).fit(texts)
    by_terms = (tf_idf.transform(queries) @ tf_idf.transform(texts).T).toarray()
    by_meaning = model.embed(queries) @ model.embed(texts).T
    peers = {"TF-IDF": by_terms, "Embeddings": by_meaning, "Their sum": by_terms + by_meaning}
    silence = []
    with _ledger_of(texts) as (current, index):
        # A lesson counts for the task of the one reflection whose words it shows.
        task_of = {current.written_in(f"s{number:05d}")[0]: row["task"] for number, row in reversed([*enumerate(rows)])}
        search = LessonSearch(current.lessons, current.wordings, current.models.embed)
        ours = [task_of[found[0].lesson_id] if (found := search.find(query)) else None for query in queries]
        hook = [task_of[found[0].item_id] if (found := for_prompt(query, index)) else None for query in queries]
        lesson_count = len(current.lessons)
        for name, prompts in {
            "Bug titles": titles,
            "Real prompts of other projects": [*go_prompts, *home_prompts],
            "Exercises with no reflection; many resemble one that has": [
                task["text"] for task in tasks if not task["has_reflections"]
            ],
        }.items():
            silence.append(["Reflexion", name, out_of([for_prompt(prompt, index) for prompt in prompts])])
    results = [
        ["`retro lessons`", f"{hit_rate(ours):.3f}"],
        ["The prompt hook, silence counted as a miss", f"{hit_rate(hook):.3f}"],
    ]
    results.append(["The prompt hook, where it speaks", f"{hit_rate(hook) / np.mean([bool(one) for one in hook]):.3f}"])
    results += [[name, f"{hit_rate([rows[at]['task'] for at in s.argmax(axis=1)]):.3f}"] for name, s in peers.items()]
    title = (
        f"Finding lessons: {len(asked)} tasks over {len(rows):,} Reflexion reflections, merged into {lesson_count:,}"
    )
    yield Table(title, ["Method", "Hit@1"], results)

    learnings = [learning["insight"] for record in retrospections(data, "go-cli") for learning in record["learnings"]]
    with _ledger_of(learnings) as (_, index):
        for name, prompts in {
            "Bug titles": titles,
            "Real prompts of other projects": home_prompts,
            "Programming exercises": [task["text"] for task in tasks],
            "Real prompts of the same project, so related": go_prompts,
        }.items():
            silence.append(["go-cli", name, out_of([for_prompt(prompt, index) for prompt in prompts])])
    yield Table("The prompt hook: how often it speaks", ["Lessons", "Prompts", "Speaks"], silence)
