"""TimeMachine's gene discovery: the union of three methods' genes, kept where JTK_CYCLE gives p < 0.1."""

from dataclasses import replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.methods.clocks import plsr, timesignature, zeitzeiger
from tissuetime.methods.clocks.method import FitOptions
from tissuetime.methods.rhythms.jtk import MOST_SAMPLES, jtk
from tissuetime.study.study import Study

_FEWEST, _MOST = 5, 100


def discover(training: Study, options: FitOptions) -> Array:
    """The sorted columns of the other methods' genes that JTK_CYCLE finds most rhythmic."""
    own = replace(options, l1_ratio=None, penalty=None, panel_size=None)
    methods = (zeitzeiger.METHOD, plsr.METHOD, timesignature.METHOD)
    panels = [method.fit(training, own).panel for method in methods if method.can_learn_from(training)]
    candidates = np.unique(np.concatenate(panels))
    step, rows = training.period / 12, slice(None, None, -(-len(training.times) // MOST_SAMPLES))
    times = circle.wrap(np.round(training.times[rows] / step) * step, training.period)
    p = jtk(training.values[rows, candidates], times, training.period, training.period).p
    count = options.panel_size or int(np.clip((p < 0.1).sum(), _FEWEST, _MOST))
    return np.sort(candidates[np.argsort(p, kind="stable")[:count]])
