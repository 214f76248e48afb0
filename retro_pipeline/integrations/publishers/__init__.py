"""Optional copies of the store for other systems: vectors for Qdrant, and the graph as Cypher for Neo4j."""
