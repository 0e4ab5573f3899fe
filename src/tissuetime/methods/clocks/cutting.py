"""A trained clock cut to a few of its genes, with no new data, and the error that can be expected of it."""

from dataclasses import dataclass

import msgspec
import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.posterior import circle_grid, mean_point, normalise
from tissuetime.core.statistics import reduced_chi_square
from tissuetime.methods.clocks.model import Clock
from tissuetime.methods.clocks.reader import RARE
from tissuetime.modelling.phase.curves import waves_at
from tissuetime.modelling.phase.likelihood import level_free_precision
from tissuetime.modelling.phase.priors import phase_sd_factor

_SIMULATED = 4000
_NEW_LAB_NOISE = 2.0  # times the variance in training, which flatters the genes that were chosen on it


@dataclass(frozen=True)
class PanelFacts:
    """As summary.json holds them. Errors are means, in hours."""

    period: float
    genes: list[str]
    expected_error: float
    candidates: int  # the genes that could be chosen
    error_with_all: float


def cut(model: Clock, genes: Array) -> Clock:
    """The clock on the panel's genes in these places. What it learnt of particular labs is left behind."""
    tissues = [msgspec.structs.replace(tissue, offsets=tissue.offsets[genes]) for tissue in model.variation.tissues]
    # The misfit of fewer genes varies more.
    loosening = reduced_chi_square(len(genes) - 1, RARE) / reduced_chi_square(model.panel_size - 1, RARE)
    return msgspec.structs.replace(
        model,
        features=[model.features[gene] for gene in genes],
        profile=model.profile.take(genes),
        offsets=model.offsets[:, genes],
        variation=msgspec.structs.replace(model.variation, tissues=tissues),
        trust=msgspec.structs.replace(model.trust, misfit_limit=float(model.trust.misfit_limit * loosening)),
        labs=[],
        borrowed=None,
    )


def expected_errors(model: Clock, tissue: str, panels: list[Array], seed: int) -> pd.DataFrame:
    """The mean error of each panel on the same simulated samples, in a lab whose offsets have been learnt."""
    rng, (profile, variation) = np.random.default_rng(seed), model.priors(tissue)
    weights = np.array(variation.amplitude_weights[1:])
    amplitude = float(np.exp(np.average(np.log(variation.amplitudes[1:]), weights=weights)))
    cycles = rng.random(_SIMULATED)
    covariance = _NEW_LAB_NOISE * profile.covariance
    noise = rng.multivariate_normal(np.zeros(model.panel_size), covariance, _SIMULATED, method="cholesky")
    shown = cycles + rng.normal(0, variation.phase_sd * phase_sd_factor(amplitude), _SIMULATED)
    values, curves = (amplitude * waves_at(times) @ profile.waves for times in (shown, circle_grid(1)))
    errors = []
    for genes in panels:
        weighted = curves @ level_free_precision(covariance, np.isin(np.arange(model.panel_size), genes))
        posterior = normalise((values + noise) @ weighted.T - (weighted * curves).sum(axis=1) / 2)[0]
        errors.append(model.period * circle.distance(circle.to_time(mean_point(posterior), 1), cycles, 1).mean())
    return pd.DataFrame({"genes": [len(genes) for genes in panels], "mean_error": errors})
