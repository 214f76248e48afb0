"""Brings a store's points in Qdrant up to date. It asks what Qdrant holds, so a cut-off run does no harm."""

import re
import uuid
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from retro_pipeline.core.text import digest
from retro_pipeline.embedding.embedder import model_name
from retro_pipeline.engine.models import Models
from retro_pipeline.engine.run import Run
from retro_pipeline.integrations.publishers.graph import KINDS, PAGE, Node, store_id
from retro_pipeline.integrations.publishers.qdrant import NotPublished
from retro_pipeline.records.policy import Policy

if TYPE_CHECKING:
    from qdrant_client import QdrantClient
    from qdrant_client.models import Filter

_SEPARATOR = "__"
_INDEXED = ("store", "project", "kind")
_LONGEST_TEXT = 4000  # keeps a page below the size that a server takes in one request
Payload = dict[str, Any]


def collection_name(policy: Policy) -> str:
    """Names one collection per model, since two models' vectors cannot be compared and may differ in length."""
    model = re.sub(r"[^\w.-]+", "-", model_name(policy.embedding), flags=re.ASCII).strip("-.")
    return f"{policy.publishing.qdrant_collection}{_SEPARATOR}{model[-150:]}"


class Points:
    def __init__(self, run: Run, client: "QdrantClient") -> None:
        self._run, self._client, self._origin = run, client, store_id(run.store)
        self._collection = collection_name(run.policy)
        self._collections = {one.name for one in client.get_collections().collections}
        # A history of transcripts alone has needed no vectors so far, so the run's own models would give none.
        self._models = Models(run.store, run.policy.embedding, run.options.offline, on_the_side=True)

    def bring_up_to_date(self) -> int:
        """Returns how many points were written or removed."""
        current: set[int] = set()
        written, lacks_model = 0, False
        for page in self._pages():
            current.update(uuid.UUID(id_).int for id_ in page)
            if changed := self._changed(page):
                lacks_model = not self._models.knows_meaning
                written += 0 if lacks_model else self._write(changed)
        # Also without the model: what was forgotten must go.
        removed = self._remove_all_but(current)
        if lacks_model:
            raise NotPublished("The embedding model is not available.")
        return written + removed + self._leave_other_models()

    def _pages(self) -> Iterator[dict[str, Payload]]:
        total = len(KINDS)
        for done, kind in enumerate(KINDS):
            self._run.options.report_progress("publishing vectors", done, total)
            for nodes in kind.pages(self._run.store):
                if page := dict(self._point(kind.label, node) for node in nodes if node.text):
                    yield page
        self._run.options.report_progress("publishing vectors", total, total)

    def _point(self, label: str, node: Node) -> tuple[str, Payload]:
        whole = {"store": self._origin, "kind": label, "id": node.id, "text": node.text} | node.properties
        payload = {name: value[:_LONGEST_TEXT] if isinstance(value, str) else value for name, value in whole.items()}
        point_id = uuid.UUID(digest(self._origin, label, node.id, length=32))
        return str(point_id), payload | {"fingerprint": digest(payload, length=16)}

    def _changed(self, page: dict[str, Payload]) -> dict[str, Payload]:
        if self._collection not in self._collections:
            return page
        held = self._client.retrieve(self._collection, list(page), with_payload=["fingerprint"])
        fingerprints = {str(point.id): (point.payload or {}).get("fingerprint") for point in held}
        return {id_: payload for id_, payload in page.items() if payload["fingerprint"] != fingerprints.get(id_)}

    def _write(self, page: dict[str, Payload]) -> int:
        from qdrant_client.models import Batch

        vectors = self._models.embed([payload["text"] for payload in page.values()])
        if self._collection not in self._collections:
            self._create(vectors.shape[1])
        batch = Batch(ids=list(page), vectors=vectors.tolist(), payloads=list(page.values()))
        self._client.upsert(self._collection, batch)
        return len(page)

    def _create(self, size: int) -> None:
        from qdrant_client.models import Distance, PayloadSchemaType, VectorParams

        self._client.create_collection(self._collection, VectorParams(size=size, distance=Distance.COSINE))
        for name in _INDEXED:
            self._client.create_payload_index(self._collection, name, PayloadSchemaType.KEYWORD)
        self._collections.add(self._collection)

    def _own(self) -> "Filter":
        from qdrant_client.models import FieldCondition, Filter, MatchValue

        return Filter(must=[FieldCondition(key="store", match=MatchValue(value=self._origin))])

    def _own_ids(self) -> Iterator[Sequence[str]]:
        offset = None
        while self._collection in self._collections:
            points, offset = self._client.scroll(
                self._collection, self._own(), limit=10 * PAGE, offset=offset, with_payload=False
            )
            yield [str(point.id) for point in points]
            if offset is None:
                return

    def _remove_all_but(self, current: set[int]) -> int:
        removed = 0
        for ids in self._own_ids():
            if gone := [id_ for id_ in ids if uuid.UUID(id_).int not in current]:
                self._client.delete(self._collection, list(gone))
                removed += len(gone)
        return removed

    def _leave_other_models(self) -> int:
        removed, start = 0, self._run.policy.publishing.qdrant_collection + _SEPARATOR
        for name in self._collections - {self._collection}:
            if name.startswith(start) and (count := self._client.count(name, self._own()).count):
                self._client.delete(name, self._own())
                removed += count
        return removed
