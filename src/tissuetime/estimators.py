"""The clocks as scikit-learn estimators. As everywhere in scikit-learn, samples are rows; values are log2."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import make_scorer
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from tissuetime.api.models import Model
from tissuetime.api.train import TrainOptions
from tissuetime.core import metrics
from tissuetime.core.arrays import Array, codes
from tissuetime.core.errors import require
from tissuetime.methods.clocks import train
from tissuetime.methods.clocks.fitting import FEWEST_FEATURES
from tissuetime.methods.clocks.held_out import FEWEST_SAMPLES
from tissuetime.methods.clocks.methods import METHODS
from tissuetime.methods.clocks.model import Clock
from tissuetime.methods.clocks.predict import predict
from tissuetime.methods.clocks.validation import draws_for
from tissuetime.study.study import Study


def circular_error(y_true: ArrayLike, y_pred: ArrayLike, period: float = 24) -> float:
    """The mean absolute error the short way round. A sample that was not timed counts as a guess."""
    return float(metrics.errors(np.asarray(y_pred, float), np.asarray(y_true, float), period).mean())


def circular_scorer(period: float = 24) -> Any:
    """For `scoring=`: the negated circular error, since scikit-learn takes higher to be better."""
    return make_scorer(circular_error, greater_is_better=False, period=period)


class ClockRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Any method of `tissuetime train`. `score` is the normalised AUC: 1 is perfect and 0.5 is chance.

    `groups` are subjects. Give them to `fit`, so that tuning and intervals hold out whole subjects, and for
    TimeSignature to `predict` as well. Each row is timed alone, as scikit-learn expects; `tt.predict` takes `model_`
    and learns from a cohort.
    """

    def __init__(
        self,
        method: str = "default",
        *,
        period: float = 24,
        features: str = "auto",
        panel_size: int | None = None,
        l1_ratio: float | None = None,
        penalty: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.period = period
        self.features = features
        self.panel_size = panel_size
        self.l1_ratio = l1_ratio
        self.penalty = penalty
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Train a clock on X (samples, features) and the known times y (samples,), and return this estimator."""
        require(
            self.features in ("auto", "all"), "features is 'auto' or 'all'. To fix a panel, select its columns first."
        )
        values, times = validate_data(
            self,
            X,
            y,
            dtype=float,
            ensure_all_finite="allow-nan",
            y_numeric=True,
            ensure_min_samples=FEWEST_SAMPLES,
            ensure_min_features=FEWEST_FEATURES,
        )
        options = TrainOptions(
            values,
            method=self.method,
            period=self.period,
            features=self.features,
            panel_size=self.panel_size,
            l1_ratio=self.l1_ratio,
            penalty=self.penalty,
            seed=self._seed(),
            jobs=self.n_jobs,
        )
        subjects = np.arange(len(times)) if groups is None else codes(groups)
        training = Study.from_arrays(values, times.astype(float), self.period).with_labels("subject", subjects)
        names = [str(name) for name in getattr(self, "feature_names_in_", range(values.shape[1]))]
        trained = train.train(METHODS[self.method], training, names, options.fit_options)
        self.model_, self.columns_ = Model(trained.model), trained.columns
        return self

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def predict_table(self, X: ArrayLike, groups: ArrayLike | None = None, level: float = 0.9) -> pd.DataFrame:
        """A table with each sample's estimated time, interval and flags."""
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, dtype=float, ensure_all_finite="allow-nan")
        clock = self.model_.fitted
        assert isinstance(clock, Clock)
        require(
            groups is not None or not clock.record.needs_draws,
            "This method needs several draws of each subject: give groups.",
        )
        draws = None if groups is None else draws_for(clock, np.asarray(groups))
        return predict(clock, values[:, self.columns_], draws, level, self.n_jobs)

    def predict(self, X: ArrayLike, groups: ArrayLike | None = None) -> Array:
        """Each sample's estimated time, or NaN where it cannot be timed. Shape: (samples,)."""
        return np.asarray(self.predict_table(X, groups)["time"].to_numpy())

    def score(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The normalised AUC on these samples: 1 - mean absolute circular error / half the period."""
        errors = metrics.errors(self.predict(X, groups), np.asarray(y, float), self.period)
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        return 1 - float(np.average(errors, weights=weights)) / (self.period / 2)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
