"""What the models' work was worth at list price."""

from pydantic import BaseModel

from retro_pipeline.records.schema import COUNT, Row, column, table

TOKEN_KINDS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


class CostRecord(BaseModel):
    """One model's replies in one transcript. Its fields are those of `ModelCost`."""

    model: str
    replies: int
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost_usd: float | None


@table("costs")
class ModelCost(Row):
    """One row per session and model that replied in it. Sub-agents count toward their parent."""

    session_id: str = column("The session.", key=True, references="sessions.session_id")
    model: str = column("The model; empty where the transcript names none.", key=True)
    replies: int = column("Its replies.", between=COUNT)
    input_tokens: int = column("Tokens that it read, without those of the cache.", between=COUNT)
    output_tokens: int = column("Tokens that it wrote, its reasoning included.", between=COUNT)
    cache_read_tokens: int = column("Tokens that it read from the cache.", between=COUNT)
    cache_write_tokens: int = column("Tokens that it wrote to the cache.", between=COUNT)
    cost_usd: float | None = column(
        "Their worth at list price; null for a model without a known price. A subscription pays otherwise.",
        between=COUNT,
    )
