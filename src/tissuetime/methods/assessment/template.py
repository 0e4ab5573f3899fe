"""Each sample read with curves that were learnt without it.

All groups teach one template: each feature's peak and amplitude, relative to the others'. A group may hold it at any
strength and shift. Since no sample helps to choose or fit its own features, no group is favoured.

Waves are complex numbers: the cosine's coefficient, plus i times the sine's.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes, codes_by_appearance, group_means, groups_of, ratio
from tissuetime.core.circle import TURN
from tissuetime.methods.assessment.design import levels_of, occasions_of
from tissuetime.modelling.bases import harmonic_design
from tissuetime.modelling.least_squares import least_squares
from tissuetime.modelling.phase.curves import Curves, Projection
from tissuetime.study.study import Study

_LEAST_WEIGHT = 0.02  # of a chosen feature, so that a template of nothing but chance is still a template
_FOLDS, _CHOSEN = 10, 60
_PRIOR_DOF = 4  # of the typical feature's variance, so that none is all but free of noise by luck
_FAINT = 0.3  # of the strongest group; a fainter reference cannot set the template's scale


@dataclass(frozen=True)
class Template:
    """The rhythm that all groups share in one tissue: each chosen feature's wave, and the precision of its noise."""

    columns: Array
    waves: Array  # of the reference group
    precisions: Array
    by_group: Array  # (groups, columns): each group's own waves

    def project(self, deviations: Array) -> tuple[Projection, Array]:
        """The samples' statistics under the template, and each one's correlation with it at its own reading."""
        own = deviations[:, self.columns]
        projection = Curves(np.array([self.waves.real, self.waves.imag]), 1 / self.precisions).project(own)
        return projection, np.sqrt(ratio(2 * projection.best_fit(), np.nan_to_num(own) ** 2 @ self.precisions))

    @property
    def expected(self) -> Array:
        """For each group, the complex amplitude that it would be read at if the template were free of noise."""
        size = np.abs(self.waves) ** 2 @ self.precisions + 1e-30
        return np.asarray(self.by_group.conj() @ (self.waves * self.precisions) / size)


@dataclass(frozen=True)
class Readings:
    """Each sample's statistics under the template of its tissue, on the reference group's clock."""

    projection: Projection
    agreement: Array  # the correlation of a sample's features with the template at its own reading
    # See `Template.expected`. Without a rhythm, held-out samples tend the opposite way, which must not count as one.
    expected: Array
    templates: list[Template]  # for each tissue, from all of its samples


def read(study: Study, teach: Array, groups: int, known: Array, only_others: bool = False) -> Readings:
    """Project each sample on a template that was fitted without it.

    Only the `teach` samples' labels are learnt from, and with `only_others` those are not read themselves. Some of the
    `groups` may have no sample here. `known` is a mask of the features that are used without being chosen.
    """
    count, templates = len(teach), []
    scores, information = np.zeros((count, 2)), np.zeros((count, 2, 2))
    agreement, expected = np.full(count, np.nan), np.zeros(count, complex)
    for rows in (rows for rows in groups_of(study.tissues) if teach[rows].any()):
        template, parts = _read_tissue(study.take(rows), teach[rows], groups, known, only_others)
        for some, (projection, correlations) in parts:
            scores[rows[some]], information[rows[some]] = projection.scores, projection.information
            agreement[rows[some]] = correlations
        expected[rows] = template.expected[study.groups[rows]]
        templates.append(template)
    return Readings(Projection(scores, information), agreement, expected, templates)


def _read_tissue(
    study: Study, teach: Array, groups: int, known: Array, only_others: bool
) -> tuple[Template, list[tuple[Array, tuple[Projection, Array]]]]:
    """The template of all samples, and masks of the samples with what `Template.project` makes of them."""
    # (samples, groups, 3): a level, a cosine and a sine for each group
    terms = np.eye(groups)[study.groups][:, :, None] * harmonic_design(np.nan_to_num(study.angles), TURN)[:, None]
    deviations = _centred(study, terms, teach)
    values = np.nan_to_num(deviations)
    whole = _Fit.of(values[teach], terms[teach])
    mix = whole.mix(known)
    template = whole.template(mix, known)
    parts = [(~teach, template.project(deviations[~teach]))]
    for held in () if only_others else _folds(study, values, teach):
        others = teach & ~held
        parts.append((held, _Fit.of(values[others], terms[others]).template(mix, known).project(deviations[held])))
    return template, parts


def _centred(study: Study, terms: Array, teach: Array) -> Array:
    """The values less their levels and covariates."""
    waves, levels = terms[:, :, 1:].reshape(len(terms), -1), levels_of(study)
    design = np.c_[waves, study.covariates]
    fit = least_squares(design[teach], study.values[teach], codes(levels[teach]))
    rest = study.values - design @ fit.coefficients
    rest[~teach] = np.nan
    own_levels = group_means(rest, levels)[levels]
    for wider in (study.groups, np.zeros(len(teach), int)):  # with no label to learn from, the group's or the tissue's
        if np.isnan(own_levels[~teach]).any():
            own_levels = np.where(np.isnan(own_levels), group_means(rest, wider)[wider], own_levels)
    return np.asarray(study.values - own_levels - study.covariates @ fit.coefficients[waves.shape[1] :])


def _folds(study: Study, centred: Array, teach: Array) -> list[Array]:
    """Masks. Subjects are dealt round by group and time, whatever the order of the file."""
    units = study.subjects if study.subjects.max() + 1 >= _FOLDS / 2 else occasions_of(study)
    order = np.lexsort([np.einsum("sf,sf->s", centred, centred), np.nan_to_num(study.angles), study.groups])
    fold = codes_by_appearance(units, order) % _FOLDS
    return [teach & (fold == number) for number in np.unique(fold[teach])]


@dataclass(frozen=True)
class _Fit:
    waves: Array  # (groups, features)
    information: Array  # (groups,): the samples' worth behind a group's waves, in their less sure direction
    variances: Array
    dof: int

    @classmethod
    def of(cls, values: Array, terms: Array) -> "_Fit":
        design = terms.reshape(len(terms), 3 * terms.shape[1])  # a tissue of one sample leaves none to learn from
        grams = np.einsum("sgi,sgj->gij", terms, terms)
        fit = least_squares(design, values, ridge=np.full(design.shape[1], 1e-3))  # a group may have no sample here
        coefficients, squares = fit.coefficients.reshape(*grams.shape[:2], -1), fit.residual_squares
        dof = max(len(values) - 3 * int(np.count_nonzero(grams[:, 0, 0])), 0)
        typical = max(float(np.median(squares)) / max(dof, 1), 1e-12)
        about_mean = grams[:, 1:, 1:] - grams[:, 1:, :1] * grams[:, :1, 1:] / np.maximum(grams[:, :1, :1], 1)
        return cls(
            coefficients[:, 1] + 1j * coefficients[:, 2],
            np.maximum(np.linalg.eigvalsh(about_mean)[:, 0], 0),
            (squares + _PRIOR_DOF * typical) / (dof + _PRIOR_DOF),
            dof,
        )

    def _chosen(self, known: Array) -> tuple[Array, Array]:
        """The `known` features and the most rhythmic others, and the precision that each is read with.

        Evidence is summed over the groups, so none counts for more than its samples. The best of many features looks
        rhythmic by chance, so a chosen one counts only by the share of its evidence that is beyond that.
        """
        others, weights = np.flatnonzero(~known), known.astype(float)
        if len(others):
            evidence = (self.information @ np.abs(self.waves) ** 2 / self.variances)[others]
            count = int(np.clip(len(others) // 5, min(len(others), 5), _CHOSEN))
            best = np.argpartition(evidence, -count)[-count:]
            terms = 2 * max(int(np.count_nonzero(self.information)), 1)
            by_chance = terms * special.fdtri(terms, self.dof + _PRIOR_DOF, 1 - 1 / (len(others) + 1))
            weights[others[best]] = np.maximum(1 - ratio(by_chance, evidence[best], 1.0), _LEAST_WEIGHT)
        columns = np.flatnonzero(weights)
        return columns, weights[columns] / self.variances[columns]

    def mix(self, known: Array) -> Array:
        """The weights with which the groups' waves add up to the template, each turned to the reference's phase."""
        (columns, precisions), roots = self._chosen(known), np.sqrt(self.information)
        scores = roots[:, None] * self.waves[:, columns] * np.sqrt(precisions)
        multiples = ratio(1, roots, 0.0) * np.linalg.eigh(scores @ scores.conj().T)[1][:, -1]
        sizes = np.abs(multiples)
        multiples = multiples / (multiples[0 if sizes[0] > _FAINT * sizes.max() else sizes.argmax()] + 1e-30)
        weights = self.information * multiples.conj()
        return np.asarray(weights / ((weights * multiples).sum().real + 1e-30))

    def template(self, mix: Array, known: Array) -> Template:
        columns, precisions = self._chosen(known)
        return Template(columns, mix @ self.waves[:, columns], precisions, self.waves[:, columns])


def order_agreement(waves: Array, peaks: Array, weights: Array) -> float:
    """How far these waves peak in a known order, from 0 to 1, whatever their common shift."""
    gaps = circle.to_point(np.angle(waves) - peaks, TURN)
    return float(np.linalg.norm(weights @ gaps) / (weights.sum() + 1e-30))
