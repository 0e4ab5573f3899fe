"""Each sample as a point on a clock face, read with curves that were learnt without it.

All groups teach one template: each feature's peak and amplitude, relative to the others'. A group may hold it at any
strength and shift. Since no sample helps to choose or fit its own features, no group is favoured.

Waves are complex numbers: the cosine's coefficient, plus i times the sine's. A point is a complex number likewise.
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes, group_means, groups_of, ratio
from tissuetime.core.circle import TURN
from tissuetime.methods.assessment.design import levels_of, occasions_of
from tissuetime.modelling.bases import harmonic_design
from tissuetime.modelling.least_squares import least_squares
from tissuetime.study.study import Study

_FOLDS, _CHOSEN = 10, 60
_PRIOR_DOF = 4  # of the typical feature's variance, so that none is all but free of noise by luck
_LEAST_INFORMATION = 9  # on an axis of the clock face: noise of a third of the amplitude
_FLAT = 0.9  # the concentration of the doubled peak angles
_FAINT = 0.3  # of the strongest group; a fainter reference cannot set the template's scale


@dataclass(frozen=True)
class Template:
    """The rhythm that all groups share in one tissue: each chosen feature's wave, and the precision of its noise."""

    columns: Array
    waves: Array  # of the reference group
    precisions: Array
    by_group: Array  # (groups, columns): each group's own waves

    @property
    def is_flat(self) -> bool:
        """Whether the features peak together or half a cycle apart, so that points swing along a line."""
        return bool(abs(self.waves**2 @ self.precisions) > _FLAT * (np.abs(self.waves) ** 2 @ self.precisions))

    @property
    def expected(self) -> Array:
        """For each group, the amplitude that its points would have if the template were free of noise."""
        size = np.abs(self.waves) ** 2 @ self.precisions + 1e-30
        return np.asarray(self.by_group.conj() @ (self.waves * self.precisions) / size)


@dataclass(frozen=True)
class Readings:
    """Each sample's point on the clock face, as a complex number, and the templates of the tissues."""

    points: Array  # 1 at angle zero for a typical sample of the reference group
    agreement: Array  # the correlation of a sample's features with the template at its own reading
    # See `Template.expected`. Without a rhythm, held-out points tend the opposite way, which must not count as one.
    expected: Array
    templates: list[Template]  # for each tissue, from all of its samples


def read(study: Study, teach: Array, groups: int, choose: bool) -> Readings:
    """Place each sample on the clock face, with a template that was fitted without it.

    Only the `teach` samples' labels are learnt from. Some of the `groups` may have no sample here.
    """
    points, expected = np.zeros((2, len(teach)), complex)
    agreement = np.full(len(teach), np.nan)
    templates = []
    for rows in (rows for rows in groups_of(study.tissues) if teach[rows].any()):
        points[rows], agreement[rows], template = _read_tissue(study.take(rows), teach[rows], groups, choose)
        expected[rows] = template.expected[study.groups[rows]]
        templates.append(template)
    return Readings(points, agreement, expected, templates)


def _read_tissue(study: Study, teach: Array, groups: int, choose: bool) -> tuple[Array, Array, Template]:
    # (samples, groups, 3): a level, a cosine and a sine for each group
    terms = np.eye(groups)[study.groups][:, :, None] * harmonic_design(np.nan_to_num(study.angles), TURN)[:, None]
    values, present = _centred(study, terms, teach)
    whole = _Fit.of(values[teach], terms[teach])
    mix = whole.mix(choose)
    template = whole.template(mix, choose)
    points, agreement = _project(values, present, template)
    for held in _folds(study, values, teach):
        others = teach & ~held
        without = _Fit.of(values[others], terms[others]).template(mix, choose)
        points[held], agreement[held] = _project(values[held], present[held], without)
    return points, agreement, template


def _centred(study: Study, terms: Array, teach: Array) -> tuple[Array, Array]:
    """The values less their levels and covariates, with zero in the gaps; and where they were measured."""
    waves, levels = terms[:, :, 1:].reshape(len(terms), -1), levels_of(study)
    design = np.c_[waves, study.covariates]
    fit = least_squares(design[teach], study.values[teach], codes(levels[teach]))
    rest = study.values - design @ fit.coefficients
    rest[~teach] = np.nan
    own_levels = group_means(rest, levels)[levels]
    for wider in (study.groups, np.zeros(len(teach), int)):  # with no label to learn from, the group's or the tissue's
        if np.isnan(own_levels[~teach]).any():
            own_levels = np.where(np.isnan(own_levels), group_means(rest, wider)[wider], own_levels)
    values = study.values - own_levels - study.covariates @ fit.coefficients[waves.shape[1] :]
    return np.nan_to_num(values), ~np.isnan(values)


def _folds(study: Study, centred: Array, teach: Array) -> list[Array]:
    """Masks. Subjects are dealt round by group and time, whatever the order of the file."""
    units = study.subjects if study.subjects.max() + 1 >= _FOLDS / 2 else occasions_of(study)
    order = np.lexsort([np.einsum("sf,sf->s", centred, centred), np.nan_to_num(study.angles), study.groups])
    dealt = np.argsort(np.argsort(np.unique(units[order], return_index=True)[1]))
    fold = dealt[units] % _FOLDS
    return [teach & (fold == number) for number in np.unique(fold[teach])]


@dataclass(frozen=True)
class _Fit:
    waves: Array  # (groups, features)
    information: Array  # (groups,): the samples' worth behind a group's waves, in their less sure direction
    variances: Array

    @classmethod
    def of(cls, values: Array, terms: Array) -> "_Fit":
        design = terms.reshape(len(terms), 3 * terms.shape[1])  # a tissue of one sample leaves none to learn from
        grams = np.einsum("sgi,sgj->gij", terms, terms)
        moments = (design.T @ values).reshape(*grams.shape[:2], -1)
        coefficients = np.linalg.inv(grams + 1e-3 * np.eye(3)) @ moments
        squares = np.einsum("sf,sf->f", values, values) - (coefficients * moments).sum(axis=(0, 1))
        squares, dof = np.maximum(squares, 0), max(len(values) - 3 * int(np.count_nonzero(grams[:, 0, 0])), 0)
        typical = max(float(np.median(squares)) / max(dof, 1), 1e-12)
        about_mean = grams[:, 1:, 1:] - grams[:, 1:, :1] * grams[:, :1, 1:] / np.maximum(grams[:, :1, :1], 1)
        return cls(
            coefficients[:, 1] + 1j * coefficients[:, 2],
            np.maximum(np.linalg.eigvalsh(about_mean)[:, 0], 0),
            (squares + _PRIOR_DOF * typical) / (dof + _PRIOR_DOF),
        )

    def _columns(self, choose: bool) -> Array:
        """By the sum of all groups' evidence, in which none counts for more than its samples."""
        if not choose:
            return np.arange(len(self.variances))
        evidence = self.information @ np.abs(self.waves) ** 2 / self.variances
        count = int(np.clip(len(evidence) // 5, min(len(evidence), 5), _CHOSEN))
        return np.sort(np.argpartition(evidence, -count)[-count:])

    def mix(self, choose: bool) -> Array:
        """The weights with which the groups' waves add up to the template, each turned to the reference's phase."""
        columns, roots = self._columns(choose), np.sqrt(self.information)
        scores = roots[:, None] * self.waves[:, columns] / np.sqrt(self.variances[columns])
        multiples = ratio(1, roots, 0.0) * np.linalg.eigh(scores @ scores.conj().T)[1][:, -1]
        sizes = np.abs(multiples)
        multiples = multiples / (multiples[0 if sizes[0] > _FAINT * sizes.max() else sizes.argmax()] + 1e-30)
        weights = self.information * multiples.conj()
        return np.asarray(weights / ((weights * multiples).sum().real + 1e-30))

    def template(self, mix: Array, choose: bool) -> Template:
        columns = self._columns(choose)
        return Template(columns, mix @ self.waves[:, columns], 1 / self.variances[columns], self.waves[:, columns])


def _project(values: Array, present: Array, template: Template) -> tuple[Array, Array]:
    """Weighted least squares for each sample's (cosine, sine), on the features that it has."""
    cosines = np.c_[template.waves.real, template.waves.imag]
    values, weights = values[:, template.columns], present[:, template.columns] * template.precisions
    grams = np.einsum("sf,fi,fj->sij", weights, cosines, cosines)
    moments = (values * weights) @ cosines
    ridge = 1e-3 * np.trace(grams, axis1=1, axis2=2)[:, None, None] * np.eye(2) + 1e-12 * np.eye(2)
    information, axes = np.linalg.eigh(grams + ridge)
    # Features that all peak together say nothing along one axis, and dividing by that would only magnify noise.
    information[:, 0] = np.maximum(information[:, 0], np.minimum(information[:, 1], _LEAST_INFORMATION))
    points = np.einsum("sij,sj->si", axes, np.einsum("sij,si->sj", axes, moments) / information)
    explained = ratio((points * moments).sum(axis=1), (values**2 * weights).sum(axis=1))
    return points[:, 0] + 1j * points[:, 1], np.sqrt(np.maximum(explained, 0))


def order_agreement(waves: Array, peaks: Array, weights: Array) -> float:
    """How far these waves peak in a known order, from 0 to 1, whatever their common shift."""
    gaps = circle.to_point(np.angle(waves) - peaks, TURN)
    return float(np.linalg.norm(weights @ gaps) / (weights.sum() + 1e-30))
