"""The exported tables as pandas DataFrames."""

from pathlib import Path
from typing import Any

import pandas as pd

from retro_pipeline.core.workspace import Workspace
from retro_pipeline.records.schema import Column
from retro_pipeline.reports.export import export_rows, exported_columns
from retro_pipeline.store.opening import open_store, require_store

_DTYPES = {"text": "string", "integer": "Int64", "number": "float64", "boolean": "boolean"}


def load(table: str, project: Path | str | None = None, *, all_projects: bool = False) -> pd.DataFrame:
    """Returns any table of `retro export` as a DataFrame, with the same rows and columns. It waits for no run.

    Times are in UTC, integers and truth values can be missing, and a column with a fixed set of values is categorical.
    Lists and objects stay Python lists and dicts. Like any command, it migrates a store of an older release. Raises
    RetroError for an unknown table, or if nothing has been read.
    """
    columns = exported_columns(table)
    workspace = Workspace.locate(Path(project) if project else None, all_projects)
    require_store(workspace)
    with open_store(workspace) as store:
        rows = export_rows(store, table)
    return pd.DataFrame({column.name: _series(column, [row[column.name] for row in rows]) for column in columns})


def _series(column: Column, values: list[Any]) -> pd.Series:
    if column.kind == "time":
        return pd.to_datetime(pd.Series(values, dtype=object), utc=True, format="ISO8601").dt.as_unit("us")
    dtype = pd.CategoricalDtype(column.allowed) if column.allowed else _DTYPES.get(column.kind, object)
    return pd.Series(values, dtype=dtype)
