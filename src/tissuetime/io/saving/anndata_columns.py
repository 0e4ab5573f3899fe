"""Results into an AnnData's `obs` and `var`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tissuetime.core.errors import listing, require


def add_columns(
    adata: Any, key: str, by_sample: Mapping[str, pd.DataFrame], by_feature: Mapping[str, pd.DataFrame]
) -> None:
    """Add tables of results to `adata.obs` and `adata.var`, as columns whose names start with `key`.

    Either all of the columns are added or none. After the first table, columns carry their table's name too.
    """
    require(hasattr(adata, "obs") and hasattr(adata, "var"), f"Give an AnnData, not a {type(adata).__name__}.")
    for_obs = _columns(key, by_sample, "sample", adata.obs_names)
    for_var = _columns(key, by_feature, "feature", adata.var_names)
    # A model's genes or a panel may be absent where samples are the point, but something must match.
    require(
        for_obs or (for_var and not by_sample),
        f"The AnnData has none of the result's {'samples' if by_sample else 'features'}. Its names are "
        f"{listing((adata.obs_names if by_sample else adata.var_names)[:3])}.",
    )
    if for_obs:
        adata.obs = adata.obs.assign(**for_obs)
    if for_var:
        adata.var = adata.var.assign(**for_var)


def _columns(key: str, tables: Mapping[str, pd.DataFrame], ids: str, names: pd.Index) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for place, (table_name, table) in enumerate(tables.items()):
        own = pd.Index(table[ids].astype(str).tolist())
        if not own.isin(names).any():
            continue
        rows = table.drop(columns=ids).reset_index(drop=True)
        if not own.equals(names):
            repeated = own[own.duplicated()]
            require(repeated.empty, f"The {ids} {listing(repeated)} occurs more than once. Make the names unique.")
            rows = rows.set_axis(own).reindex(names)
        prefix = f"{key}_{table_name}" if place else key
        columns |= {f"{prefix}_{name}": _storable(rows[name], table[name].dtype) for name in rows}
    return columns


def _storable(column: pd.Series, kind: Any) -> Any:
    """In a type that .h5ad can hold, with gaps."""
    if kind.kind == "b":
        return pd.array(column, "boolean") if column.isna().any() else column.to_numpy(bool)
    if kind.kind in "fiu":
        return column.to_numpy()
    text = column.to_numpy(object, na_value=np.nan)
    return pd.Categorical(text, pd.Index(sorted({cell for cell in text if isinstance(cell, str)}), dtype=object))
