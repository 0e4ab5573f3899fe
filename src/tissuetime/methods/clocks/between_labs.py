"""What to expect of a new lab or tissue: learnt from the training groups, or else a general prior."""

import msgspec
import numpy as np

from tissuetime.core.arrays import Array, observed_mean
from tissuetime.methods.clocks.settings import SETTINGS
from tissuetime.methods.clocks.variation import GroupEffects
from tissuetime.modelling.phase.likelihood import level_free_precision
from tissuetime.modelling.phase.priors import AMPLITUDES, PHASE_SD, PRIOR_STUDIES, Tissue, Variation, amplitude_prior
from tissuetime.modelling.phase.profile import MixtureGrid, Profile, Scenarios

# A learnt covariance is of about the right size, with long tails. Remembered platforms add components near zero.
_LEARNT = MixtureGrid(
    platforms=(0.1, 0.4, 1, 2.5, 8, 64), platform_weights=(0.08, 0.3, 0.35, 0.2, 0.05, 0.02), familiar_platform=1.0
)
_WITH_PLATFORMS = MixtureGrid(
    platforms=(0, 0.02, 0.1, 0.4, 1, 2.5, 8, 64),
    platform_weights=(0.2, 0.1, 0.1, 0.15, 0.2, 0.15, 0.07, 0.03),
    usual_platform=0.02,
)


def learnt_prior(profile: Profile, effects: GroupEffects, remembered: bool) -> tuple[Profile, Variation]:
    """The profile with what the groups showed in place of the general prior. `remembered` ones are kept apart."""
    single = np.array(SETTINGS.single_amplitudes)
    weights = amplitude_prior(single, effects.amplitudes, effects.votes)
    offsets = np.zeros((len(single), len(profile.mesor))) if remembered else _offsets_by_amplitude(single, effects)
    profile = msgspec.structs.replace(
        profile,
        scenarios=Scenarios(weights, single, offsets),
        mixture=_WITH_PLATFORMS if remembered else _LEARNT,
        offset_covariance=_offset_covariance(profile, effects),
    )
    variation = Variation(
        amplitude_weights=tuple(amplitude_prior(np.array(AMPLITUDES), effects.amplitudes, effects.votes).tolist()),
        phase_sd=_phase_sd(effects),
        tissues=_tissues(effects),
    )
    return profile, variation


def _phase_sd(effects: GroupEffects) -> float:
    """The SD of Student's t for a new study's shift. The origin is itself a mean of few studies, and adds its error."""
    studies = effects.votes.sum()
    squares = effects.votes @ effects.shifts**2 + PRIOR_STUDIES * PHASE_SD**2
    dof = studies - 1 + PRIOR_STUDIES
    return float(np.sqrt(squares / (dof - 2) * (1 + 1 / studies)))


def _offsets_by_amplitude(amplitudes: Array, effects: GroupEffects) -> Array:
    """The usual offsets of groups with about each amplitude; none for a stopped clock. Shape: (amplitudes, genes)."""
    weakest = SETTINGS.single_amplitudes[1]
    gaps = np.log(np.maximum(amplitudes, weakest))[:, None] - np.log(np.maximum(effects.amplitudes, weakest))
    kernel = np.exp(-((gaps / SETTINGS.amplitude_link_width) ** 2) / 2) * np.sqrt(effects.votes)
    weight = kernel @ ~np.isnan(effects.offsets) + SETTINGS.amplitude_link_prior
    return np.asarray(kernel @ np.nan_to_num(effects.offsets) / weight * (amplitudes > 0)[:, None])


def _offset_covariance(profile: Profile, effects: GroupEffects) -> Array:
    """Of a new group's offsets, by expectation-maximisation over the genes that some groups lack.

    A few studies cannot fill a covariance matrix. So it is shrunk, by one study for each gene, towards independent
    offsets of each gene's own size beside a stretch of all levels.
    """
    genes, votes = effects.offsets.shape[1], effects.votes
    # The offsets are measured from their own mean, which lies nearer to them than to those of a new study.
    studies = votes.sum()
    inflation = (studies + 1) / (studies - 1) if studies > 1.5 else 2.0
    squares = inflation * effects.offsets**2
    typical = np.average(np.nan_to_num(observed_mean(squares, 1)), weights=votes)
    typical = max(typical, np.median(np.diag(profile.covariance)))
    variances = votes @ np.nan_to_num(squares) + SETTINGS.gene_variance_prior * typical
    variances /= votes @ ~np.isnan(squares) + SETTINGS.gene_variance_prior
    levels = profile.mesor - profile.mesor.mean()
    prior = np.diag(variances) + SETTINGS.stretch * typical * np.outer(levels, levels) / (levels.var() + 1)

    covariance = prior
    for _ in range(SETTINGS.covariance_rounds):
        scatter = np.zeros((genes, genes))
        for offsets, vote in zip(effects.offsets, votes, strict=True):
            present = ~np.isnan(offsets)
            gain = covariance @ level_free_precision(covariance, present) if present.any() else 0 * covariance
            expected = gain @ np.nan_to_num(offsets)
            scatter += vote * (inflation * np.outer(expected, expected) + covariance - gain @ covariance)
        covariance = (scatter + genes * prior) / (studies + genes)
    return np.asarray((covariance + covariance.T) / 2)


def _tissues(effects: GroupEffects) -> list[Tissue]:
    """Each group's effects are split between its study and its tissue by ridge regression, with a penalty of one."""
    if effects.tissues is None:
        return []
    names, tissue = np.unique(effects.tissues, return_inverse=True)
    design = np.c_[np.eye(len(names))[tissue], np.eye(effects.studies.max() + 1)[effects.studies]]

    def tissue_part(values: Array) -> Array:
        seen = ~np.isnan(values)
        gram = design[seen].T @ design[seen] + np.eye(design.shape[1])
        return np.asarray(np.linalg.solve(gram, design[seen].T @ values[seen])[: len(names)])

    offsets = np.column_stack([tissue_part(column) for column in effects.offsets.T])
    shifts = tissue_part(effects.shifts)
    amplitudes = np.exp(np.bincount(tissue, np.log(effects.amplitudes)) / np.bincount(tissue))
    return [
        Tissue((str(name),), offsets[place], float(amplitudes[place]), float(shifts[place]))
        for place, name in enumerate(names)
    ]
