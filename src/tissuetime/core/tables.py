"""Tables of results."""

import pandas as pd


def with_ids(table: pd.DataFrame, name: str, ids: pd.Index) -> pd.DataFrame:
    """The table with a first column of ids."""
    return pd.concat([pd.DataFrame({name: ids.array}, table.index), table], axis=1)
