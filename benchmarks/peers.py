"""tissuetime against other programs, each on one core. A peer that is not installed gives its stated time.

RSCRIPT_GLMNET and RSCRIPT_METACYCLE name an Rscript that has each package (the first has edgeR too);
 PYTHON_COSINORPY a Python with CosinorPy.
"""

import os
import subprocess
import sys

import numpy as np
from measure import output, seconds
from studies import paths, study
from threadpoolctl import threadpool_limits

import tissuetime as tt
from tissuetime.core.circle import to_point
from tissuetime.methods.clocks import elastic_net
from tissuetime.methods.clocks.training import folds

GLMNET = """suppressMessages(library(glmnet)); z <- as.matrix(read.csv("{0}/ratios.csv", header=FALSE))
y <- z[, 1:2]; z <- z[, -(1:2)]
cat(system.time(for (a in 1:10 / 10) cv.glmnet(z, y, family="mgaussian", alpha=a))[3])"""
METACYCLE = """suppressMessages(library(MetaCycle)); x <- read.csv("{0}")
cat("", system.time(meta2d(infile="x", filestyle="csv", inDF=x, timepoints=18:65, cycMethod="JTK", minper={1},
maxper={2}, outputFile=FALSE, outIntegration="noIntegration"))[3])"""
VOOM = """suppressMessages(library(edgeR)); x <- as.matrix(read.csv("{0}", row.names=1)); s <- read.csv("{1}")
d <- model.matrix(~ cos(s$time_h * pi / 12) + sin(s$time_h * pi / 12))
cat(min(replicate(3, system.time({{y <- DGEList(x); y <- calcNormFactors(y[filterByExpr(y, d), ])
topTable(eBayes(lmFit(voom(y, d), d)), 2:3, Inf)}})[3])))"""
COSINORPY = """import time, pandas as pd
from CosinorPy import cosinor
values, times = pd.read_csv("{0}", index_col=0).to_numpy()[:300], pd.read_csv("{1}").time_h.to_numpy()
start = time.perf_counter()
for row in values: cosinor.fit_me(times, row, n_components=1, period=24, plot=False)
print((time.perf_counter() - start) / 300 * 7822)"""


def peer(variable, default, flag, script, stated):
    try:
        return float(output(os.environ.get(variable, default), flag, script, one_core=True).split()[-1]), "timed"
    except (OSError, subprocess.CalledProcessError):
        return stated, "stated"


def tuning_grid(folder):
    values, sheet = study("blood41_moller")
    sheet = sheet[(sheet["timesignature_train"] == 1) & sheet["dlmo_phase_h"].notna()]
    genes, (first, second) = values[sheet["sample"]].to_numpy().T, np.triu_indices(len(values), 1)
    ratios, targets = genes[:, first] - genes[:, second], to_point(sheet["dlmo_phase_h"], 24)
    np.savetxt(folder / "ratios.csv", np.c_[targets, ratios], delimiter=",")
    mixing = np.arange(1, 11) / 10

    def tune():
        penalties = elastic_net.Problem(ratios, targets).penalties(mixing, 100)
        elastic_net.tuning_errors(
            ratios, targets, folds(np.arange(len(ratios)), 10, 0), mixing, penalties, rank=len(values) - 1
        )

    return tune


def jobs(folder):
    (liver, times), (nuclear, _) = study("rna_liver_hughes2009"), study("prot_liver_nuclear_wang2017")
    matrix, sheet = paths("rna_liver_hughes2009")
    gappy = liver.mask(np.random.default_rng(0).random(liver.shape) < 0.2)
    small, large = nuclear.dropna().reset_index(drop=True), liver[:5000].reset_index(drop=True)
    genes, days = study("endotime_set1")
    yield (
        "Ratio model's tuning grid",
        tuning_grid(folder),
        "cv.glmnet",
        peer("RSCRIPT_GLMNET", "Rscript", "-e", GLMNET.format(folder), 7.8),
    )
    for periods, stated in (((24, 24), 19), ((20, 28), 101)):
        yield (
            f"JTK, 7,822 x 48, {periods[0]} to {periods[1]} h",
            lambda periods=periods: tt.rhythms(liver, samples=times, time="time_h", method="jtk", period_range=periods),
            "MetaCycle",
            peer("RSCRIPT_METACYCLE", "Rscript", "-e", METACYCLE.format(matrix, *periods), stated),
        )
    counts, diets = study("rna_liver_hfd_quagliarini2019")
    yield (
        "rhythms, 25,550 x 36 counts",
        lambda: tt.rhythms(counts, samples=diets, time="time_h"),
        "limma-voom",
        peer("RSCRIPT_GLMNET", "Rscript", "-e", VOOM.format(*paths("rna_liver_hfd_quagliarini2019")), 1.5),
    )
    cosinorpy = peer("PYTHON_COSINORPY", sys.executable, "-c", COSINORPY.format(matrix, sheet), 1.05e-3 * len(liver))
    for name, values in (("Cosinor, 7,822 x 48", liver), ("The same, 20% missing", gappy)):
        yield (
            name,
            lambda values=values: tt.rhythms(values, samples=times, time="time_h", method="cosinor"),
            "CosinorPy",
            cosinorpy,
        )
    for method in ("default", "protect"):
        for values, stated in ((small, 5.6), (large, 21)):
            name = f"order, {method}, {values.shape[1]} x {len(values):,}"
            yield (
                name,
                lambda values=values, method=method: tt.order(values, method=method, jobs=1),
                "PROTECT notebook",
                (stated, "stated"),
            )
    for method in ("default", "endotime"):
        options = {"samples": days, "time": "lh_day", "batch": "batch", "scale": "delta-ct", "method": method}
        yield (
            f"refine, {method}, 257 x 6",
            lambda options=options: tt.refine(genes, **options),
            "EndoTime",
            (854, "stated"),
        )


def rows(folder):
    for name, call, other, (theirs, how) in jobs(folder):
        with threadpool_limits(1):
            ours = seconds(call)
        yield {
            "Job": name,
            "Ours (s)": f"{ours:.3g}",
            "Peer": other,
            "Peer (s)": f"{theirs:.3g}, {how}",
            "Times faster": f"{theirs / ours:,.1f}",
        }
