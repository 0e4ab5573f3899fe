"""Against R's own results on small simulated inputs, which `scripts/make_parity_cases.R` makes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import apart

import tissuetime as tt
from tissuetime.methods.annotation.network import network


def case(name):
    return pd.read_csv(Path(__file__).parent / "fixtures" / "parity" / f"{name}.csv", index_col=0)


@pytest.mark.parametrize("variant", ["ratio", "zscore"])
def test_timemachine_matches_glmnet(variant):
    table = case("glmnet")
    genes = table.filter(like="gene_").T
    options = {"method": f"timemachine-{variant}", "features": "all", "l1_ratio": 0.3, "penalty": 0.1, "scale": "log"}
    model = tt.train(genes.iloc[:, :40], samples=table[["time"]], **options)
    assert apart(tt.predict(genes, model, scale="log").estimates["time"], table[f"{variant}_time"]).max() < 0.001


@pytest.mark.parametrize("periods", [(24, 24), (20, 28)])
def test_jtk_matches_metacycle(periods):
    table = case("jtk")
    found = tt.rhythms(table.filter(like="ZT"), method="jtk", period_range=periods, scale="log").rhythms
    np.testing.assert_allclose(found["p"], table["p_{}_{}".format(*periods)], rtol=1e-5)


def test_the_network_matches_wgcna():
    table, columns = case("wgcna"), ["connectivity", "tom_sum"]
    found = network(table.filter(like="simulated_").to_numpy().T, 6, None).nodes
    np.testing.assert_allclose(found[columns], table[columns], rtol=1e-5)
