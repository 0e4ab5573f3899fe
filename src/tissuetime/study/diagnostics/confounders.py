"""Columns of the sheet that have no role, and would bias or blur a test of rhythm. The values show which."""

from dataclasses import dataclass, replace

import numpy as np

from tissuetime.core.arrays import Array, codes, spread_by_level
from tissuetime.core.spelling import spell
from tissuetime.core.statistics import false_discovery_rate
from tissuetime.modelling.design import Design
from tissuetime.modelling.least_squares import residuals_of
from tissuetime.modelling.linear import LinearModel
from tissuetime.modelling.subjects import subject_penalty
from tissuetime.study import vocabulary
from tissuetime.study.description import Role
from tissuetime.study.diagnostics.columns import SheetColumn, other_columns
from tissuetime.study.roles import FEWEST_SUBJECTS, option_for
from tissuetime.study.study import Study, crossed

LEAST_SHARE = 0.01  # of the features, that must follow a term at q < 0.05 for it to count
_FOLLOWS_TIME, _INSEPARABLE = 0.85, 0.02  # of the information on the rhythm, left beside a column
_FEWEST_SPARE_DOF = 3


@dataclass(frozen=True)
class Confounder:
    """A column that the values follow, or that follows time so exactly that the values cannot be asked."""

    column: str
    share_following: float  # of the features; NaN where the values cannot say
    information_left: float  # on the rhythm, in its worst direction, once the column is adjusted for
    role: Role  # that would settle it; "none" where only the user can say
    is_separable: bool  # a rhythm can still be fitted beside it

    @property
    def follows_time(self) -> bool:
        """Whether its effects would pass for rhythms."""
        return self.information_left < _FOLLOWS_TIME

    @property
    def evidence(self) -> str:
        """What was found, as a sentence without its full stop."""
        signs = ["follows time"] if self.follows_time else []
        if self.share_following >= LEAST_SHARE:
            signs.append(f"is associated with {self.share_following:.0%} of the features")
        return f"The column '{self.column}' {' and '.join(signs)}"

    def __str__(self) -> str:
        ignore = f"If it had no effect on the measurements, give {spell('ignore', self.column)}."
        if self.role != "none":
            return f"{self.evidence}. To adjust for it, give {spell(option_for(self.role), self.column)}."
        if self.is_separable:
            return (
                f"{self.evidence}, and the values cannot show whether it made their rhythm. If it could have, as a "
                f"batch could, give {spell('adjust', self.column)}. {ignore}"
            )
        return (
            f"The column '{self.column}' follows time so closely that its effects cannot be told from rhythms. "
            f"{ignore} If its samples are not independent, give {spell('subject', self.column)}."
        )


def share_following(model: LinearModel, columns: Array) -> float:
    """The share of features that follow these columns beyond the model, at q < 0.05."""
    return float(np.mean(false_discovery_rate(model.p_of_adding(columns)) < 0.05))


def confounders(study: Study) -> list[Confounder]:
    """The strongest first. Each is judged beside those before it. Every sample must have a time."""
    columns = list(other_columns(study))
    if not columns or not len(some := spread_by_level(study.values, most=1000)):
        return []
    design, model = study.design(), _flexible_model(study.take(features=some))
    has_subjects = study.subjects_repeat
    found: list[Confounder] = []
    shares = {column.name: share_following(model, column.terms) for column in columns}
    for column in sorted(columns, key=lambda column: (-shares[column.name], column.name)):
        left = information_left(design, study, column.terms)
        if column.is_constant_within(study.phases):
            share = _share_following_a_step(model, column)
        else:
            share = share_following(model, column.terms) if found else shares[column.name]
        if not _counts(column, study, share, left):
            continue
        role, is_separable = _role(column, study, share, left, has_subjects), left > _INSEPARABLE
        if role != "subject" and len(study) - design.size - column.terms.shape[1] < _FEWEST_SPARE_DOF:
            if left > _FOLLOWS_TIME:
                continue  # it only adds noise, and there are too few samples to take that out
            # With no sign of an effect, a warning is enough.
            role, is_separable = "none", is_separable and bool(np.isnan(share)) and not column.is_batch
        found.append(Confounder(column.name, share, left, role, is_separable))
        if role == "subject":
            model, has_subjects = _with_subjects(model, codes(column.labels)), True
        elif role != "none":
            design = design.adjusted_for(column.name, column.terms)
            model = model.adjusted_for(column.name, column.terms)
    return found


def _share_following_a_step(model: LinearModel, column: SheetColumn) -> float:
    """For a column with one value at each time of day, which a flexible curve could copy. NaN where it is unclear.

    It is set against one cosine. Real rhythms follow the cosine beyond the column far more than the other way round.
    """
    if column.is_part_of_the_day:  # light or feeding may drive a real rhythm in just such a step
        return np.nan
    plain = replace(model, design=replace(model.design, harmonics=1))
    share, adjusted = share_following(plain, column.terms), plain.adjusted_for(column.name, column.terms)
    (wave,) = adjusted.fit(adjusted.design.wave()).estimates
    rhythmic = np.mean(false_discovery_rate(wave.p_value()) < 0.05)
    return share if share >= max(LEAST_SHARE, rhythmic / 2) else np.nan


def _flexible_model(study: Study) -> LinearModel:
    """With as many harmonics as the times can bear, so that no column is credited with a wave's asymmetry."""
    samples_in_group = len(study) // (study.groups.max() + 1)
    harmonics = int(np.clip(min(study.phases.max() // 2, samples_in_group // 6), 1, 3))
    model = LinearModel(study.values, study.design(harmonics), study.times / study.period)
    return _with_subjects(model, study.subjects) if study.subjects_repeat else model


def _with_subjects(model: LinearModel, subjects: Array) -> LinearModel:
    penalty = subject_penalty(model.design.matrix(model.cycles), model.values - model.means, subjects)
    return replace(model, subjects=subjects, subject_penalty=penalty)


def information_left(design: Design, study: Study, columns: Array) -> float:
    """The least share of the information on any group's cosine or sine that is left beside these columns."""
    level, waves = np.split(design.matrix(study.times / study.period), [len(design.level.names)], axis=1)
    directions, sizes, _ = np.linalg.svd(residuals_of(level, waves), full_matrices=False)
    if not (visible := sizes > 1e-6).any():
        return 1.0
    return float(np.linalg.svd(residuals_of(np.c_[level, columns], directions[:, visible]), compute_uv=False)[-1] ** 2)


def _counts(column: SheetColumn, study: Study, share: float, left: float) -> bool:
    """Where the values cannot speak, the name does: a batch counts, and another word for the time does not."""
    if column.is_batch and left < _FOLLOWS_TIME:
        return True
    if study.subjects_repeat and left >= _FOLLOWS_TIME and _lies_within_subjects(column, study):
        return False  # such as a visit, which the subjects' scatter takes in
    if left < _INSEPARABLE and column.is_constant_within(crossed(study.strata, study.time_points)):
        return False  # such as `timepoint`, or `WT_ZT4`
    if np.isnan(share):
        return left < _FOLLOWS_TIME and not column.is_part_of_the_day
    return share >= LEAST_SHARE


def _lies_within_subjects(column: SheetColumn, study: Study) -> bool:
    labels = codes(column.labels)
    return not column.is_quantity and bool(crossed(labels, study.subjects).max() == labels.max())


def _role(column: SheetColumn, study: Study, share: float, left: float, has_subjects: bool) -> Role:
    """Labels that lie within one time or one group cannot be fixed effects. They can be subjects."""
    if column.is_batch:
        return "none" if left < _INSEPARABLE else "batch"
    if np.isnan(share):
        return "none"
    labels = codes(column.labels)
    is_within_groups = study.has("group") and crossed(labels, study.groups).max() == labels.max()
    is_like_subjects = left < _INSEPARABLE or is_within_groups or vocabulary.kind_of(column.name) == "animal"
    if is_like_subjects and labels.max() + 1 >= FEWEST_SUBJECTS and not has_subjects:
        return "subject"
    return "covariate" if left > _INSEPARABLE else "none"
