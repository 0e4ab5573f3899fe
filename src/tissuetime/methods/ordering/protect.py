"""PROTECT: layer-wise autoencoders, a cosinor start, fine-tuning on cosines, outlier screening, retraining."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, observed_sd, principal_components, standardised, varies
from tissuetime.core.circle import TURN
from tissuetime.core.errors import require
from tissuetime.core.spelling import spell
from tissuetime.methods.ordering.network import Loss, adam, autoencoder_loss, cosine_loss, cosines, phases, xavier
from tissuetime.modelling.bases import harmonic_design
from tissuetime.modelling.least_squares import least_squares


@dataclass(frozen=True)
class ProtectSettings:
    """The constants of PROTECT's network and its training."""

    # As published
    widths: tuple[int, ...] = (1024, 512, 64, 32)  # between the first layer, which follows the features, and the last
    batch: int = 16
    early_epochs: int = 7
    last_epochs: int = 20
    tuning_epochs: int = 20
    retraining_epochs: int = 200

    # Ours
    starts: int = 4  # of the weights; about one in ten ends in a poor minimum, which its loss shows
    most_steps: int = 1000  # of retraining; batches grow instead, which keeps large cohorts quick
    most_rank: int = 128  # principal axes of the input; a cycle lies well within so many
    rate: float = 1e-2  # Adam's, for pre-training
    last_rate: float = 3e-2  # the two-neuron layer has the furthest to move
    tuning_rate: float = 1e-3  # small, so that fine-tuning does not undo pre-training
    curve_rate: float = 1e-2


SETTINGS = ProtectSettings()


@dataclass(frozen=True)
class ProtectOptions:
    """The user's choices for PROTECT: its loss, and which features it is given."""

    loss: Loss = field(default_factory=Loss)
    reduction: Literal["variance", "kmeans"] = "variance"
    most_features: int = 5000
    keep_gaps: bool = False  # use features with missing values, and put each one's mean in its gaps


@dataclass(frozen=True)
class Protected:
    """PROTECT's result: each sample's angle, the outliers that it set aside, and the features' fitted periods."""

    angles: Array
    columns: Array  # the features used, outliers included
    outlier_samples: Array
    outlier_features: Array
    periods: Array  # in cycles, for the features that are not outliers


def protect(values: Array, options: ProtectOptions, seed: int) -> Protected:
    """Order the samples of `values` (samples, features) by PROTECT: train, drop outliers, and train again."""
    complete = ~np.isnan(values).any(axis=0)
    columns = np.flatnonzero((complete | options.keep_gaps) & varies(values))
    require(
        len(columns) >= 3,
        f"PROTECT uses only features with no missing value, and there are {len(columns)}. Give {spell('max_missing')} "
        "0.5 to keep others, or use the default method.",
        option="max_missing",
    )
    columns = columns[np.argsort(-observed_sd(values[:, columns]), kind="stable")]
    scores = np.nan_to_num(standardised(values[:, columns]))
    if len(columns) > options.most_features:
        kept = _reduced(scores, options, seed)
        columns, scores = columns[kept], scores[:, kept]
    scores = scores.astype(np.float32)
    rng, everyone = np.random.default_rng(seed), np.ones(len(scores), bool)
    angles, curves = _train(scores, everyone, SETTINGS.tuning_epochs, options.loss, rng)
    samples, features = outliers(scores - cosines(curves, angles), np.abs(curves[1]))
    angles, curves = _train(scores[:, ~features], ~samples, SETTINGS.retraining_epochs, options.loss, rng)
    return Protected(circle.wrap(angles.astype(float), TURN), columns, samples, features, 1 / np.abs(curves[3]))


def _reduced(scores: Array, options: ProtectOptions, seed: int) -> Array:
    """The most variable features, or those of the k-means clusters whose mean profiles vary most."""
    if options.reduction == "variance":
        return np.arange(options.most_features)
    from sklearn.cluster import KMeans

    clusters = KMeans(min(20, scores.shape[1]), n_init=1, max_iter=50, random_state=seed).fit(scores.T)
    return np.sort(
        np.argsort(-clusters.cluster_centers_.var(axis=1)[clusters.labels_], kind="stable")[: options.most_features]
    )


def outliers(residuals: Array, amplitudes: Array) -> tuple[Array, Array]:
    """Equations 5 and 6: mean residuals beyond two SDs. A feature in the top quarter of amplitudes is spared."""
    samples, features = (np.abs(standardised(residuals.mean(axis=axis))) > 2 for axis in (1, 0))
    return samples, features & (amplitudes < np.quantile(amplitudes, 0.75))


def _batches(count: int, epochs: int, rng: np.random.Generator) -> list[Array]:
    """Batches of 16. Past 80 samples they grow, so that the number of steps stays bounded."""
    size = int(np.clip(np.ceil(count * SETTINGS.retraining_epochs / SETTINGS.most_steps), SETTINGS.batch, 256))
    per_epoch = min(-(-count // size), SETTINGS.most_steps // SETTINGS.retraining_epochs)
    return [rows[:size] for _ in range(epochs) for rows in np.array_split(rng.permutation(count), per_epoch)]


def _train(scores: Array, used: Array, epochs: int, loss: Loss, rng: np.random.Generator) -> tuple[Array, list[Array]]:
    """The best of several new sets of weights, trained on the `used` samples.

    Returns every sample's phase, and the features' curves.
    """
    targets = scores[used]
    # A linear layer cannot carry more dimensions than the samples span. So the input is turned onto those, and
    # layers are cut to twice that width: the network can fit just what it could before.
    axes = principal_components(targets.T, SETTINGS.most_rank)[0]
    turned = (scores @ axes).astype(np.float32)
    inputs = np.zeros((len(scores), max(2 * axes.shape[1], 64)), np.float32)
    inputs[:, : axes.shape[1]] = turned / np.sqrt((turned**2).sum(axis=1).mean() / inputs.shape[1])
    inputs = inputs @ np.linalg.qr(rng.standard_normal((inputs.shape[1],) * 2))[0].astype(np.float32)
    first = 2 ** int(np.log2(scores.shape[1]))
    widths = [min(width, first, inputs.shape[1]) for width in (first, *SETTINGS.widths)]
    training = inputs[used]

    def tuned(parameters: list[Array], epochs: int) -> list[Array]:
        rates = [SETTINGS.tuning_rate] * (len(parameters) - 4) + [SETTINGS.curve_rate] * 4
        batches = _batches(len(targets), epochs, rng)
        adam(parameters, rates, lambda rows: cosine_loss(parameters, training[rows], targets[rows], loss), batches)
        return parameters

    starts = [_start(training, targets, [*widths, 2], rng) for _ in range(SETTINGS.starts)]
    starts = [tuned(start, SETTINGS.tuning_epochs) for start in starts]
    best = min(starts, key=lambda parameters: cosine_loss(parameters, training, targets, loss)[0])
    best = tuned(best, epochs - SETTINGS.tuning_epochs)
    return phases(best[:-4], inputs), best[-4:]


def _start(inputs: Array, targets: Array, widths: list[int], rng: np.random.Generator) -> list[Array]:
    """Pre-trained layers, followed by the four parameters of the features' cosines on those layers' phases."""
    layers = _pretrained(inputs, widths, rng)
    mesor, cosine, sine = least_squares(harmonic_design(phases(layers, inputs), TURN), targets).coefficients
    curves = (mesor, np.hypot(cosine, sine), -np.arctan2(sine, cosine), np.ones(len(mesor)))
    return layers + [part.astype(np.float32) for part in curves]


def _pretrained(inputs: Array, widths: list[int], rng: np.random.Generator) -> list[Array]:
    layers: list[Array] = []
    for place, width in enumerate(widths, 1):
        layers += _autoencoder(inputs, width, place == len(widths), rng)
        inputs = inputs @ layers[-2] + layers[-1]
    return layers


def _autoencoder(inputs: Array, width: int, last: bool, rng: np.random.Generator) -> list[Array]:
    parameters = xavier(inputs.shape[1], width, rng) + xavier(width, inputs.shape[1], rng)
    batches = _batches(len(inputs), SETTINGS.last_epochs if last else SETTINGS.early_epochs, rng)
    adam(
        parameters,
        [SETTINGS.last_rate if last else SETTINGS.rate] * 4,
        lambda rows: autoencoder_loss(parameters, inputs[rows], last),
        batches,
    )
    return parameters[:2]
