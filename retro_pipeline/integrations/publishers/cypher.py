"""Writes the graph as a Cypher script that brings a Neo4j database to the store's state, whatever it held before."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from retro_pipeline.core.text import printable
from retro_pipeline.integrations.publishers.graph import KINDS, PAGE, Node, Relation, Value, store_id
from retro_pipeline.store.store import Store

_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n", "\t": "\\t"})


def literal(value: Value) -> str:
    if not isinstance(value, str):
        return "null" if value is None else repr(value).lower()
    text = printable(value)
    if "\\u" not in text.lower():
        return f"'{text.translate(_ESCAPES)}'"
    # Neo4j resolves \u0027 before it looks for a string's end. No version can mistake a pair that is not in the script.
    parted = literal(text.replace("\\", "\\_"))
    return f"replace({parted}, '\\\\_', '\\\\')"


def statements(store: Store, run_id: str) -> Iterator[str]:
    """Yields the Cypher statements, one line each.

    All that is written is stamped with the run, and what keeps an older stamp is then removed.
    """
    origin, stamp = store_id(store), literal(run_id)
    for kind in KINDS:
        name = f"retro_{kind.label.lower()}_key"
        yield f"CREATE CONSTRAINT {name} IF NOT EXISTS FOR (n:{kind.label}) REQUIRE n.key IS UNIQUE;"
    for kind in KINDS:
        for nodes in kind.pages(store):
            yield from _merge_nodes(kind.label, nodes, origin, stamp)
            yield from _merge_links(kind.label, nodes, origin, stamp)
    for kind in KINDS:
        own = f"(n:{kind.label} {{store: {literal(origin)}}})"
        yield f"MATCH {own} WHERE n.run_id <> {stamp} DETACH DELETE n;"
        # A link that someone else has added has no stamp, and stays.
        yield f"MATCH {own}-[r]->() WHERE r.run_id <> {stamp} DELETE r;"


def _merge_nodes(label: str, nodes: Sequence[Node], origin: str, stamp: str) -> Iterator[str]:
    # Rows with the same gaps go together: a list of one type also loads in engines that have a schema.
    alike = defaultdict(list)
    for node in nodes:
        values = {"id": node.id, "text": node.text} | node.properties
        row = {name: value for name, value in values.items() if value is not None}
        changes = ", ".join(f"n.{name} = {f'row.{name}' if name in row else 'null'}" for name in values)
        alike[changes].append(row)
    for changes, rows in alike.items():
        yield (
            f"{_unwind(rows)} MERGE (n:{label} {{key: {_key(origin, 'id')}}}) "
            f"SET {changes}, n.store = {literal(origin)}, n.run_id = {stamp};"
        )


def _merge_links(label: str, nodes: Sequence[Node], origin: str, stamp: str) -> Iterator[str]:
    pairs: dict[Relation, list[dict[str, Value]]] = defaultdict(list)
    for node in nodes:
        for relation, targets in node.links.items():
            pairs[relation] += ({"a": node.id, "b": target} for target in targets)
    for (type_, target_label), rows in pairs.items():
        for start in range(0, len(rows), PAGE):
            yield (
                f"{_unwind(rows[start : start + PAGE])} MATCH (a:{label} {{key: {_key(origin, 'a')}}}) "
                f"MATCH (b:{target_label} {{key: {_key(origin, 'b')}}}) "
                f"MERGE (a)-[r:{type_}]->(b) SET r.run_id = {stamp};"
            )


def _key(origin: str, field: str) -> str:
    return f"'{origin}/' + row.{field}"


def _unwind(rows: Sequence[Mapping[str, Value]]) -> str:
    maps = (", ".join(f"{name}: {literal(value)}" for name, value in row.items()) for row in rows)
    return f"UNWIND [{', '.join(f'{{{entries}}}' for entries in maps)}] AS row"
