"""Designs of several groups and factors against limma, and patterns against dryR's stated time, each on one core.

limma answers the same questions: the shared rhythm, each term's effect on the rhythm and on the level, and each group's
own rhythm. It gives no amplitudes, peaks, intervals or patterns. The factorial studies are simulated.
"""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from measure import output, seconds
from studies import study
from threadpoolctl import threadpool_limits

import tissuetime as tt
from tissuetime.methods.rhythms import patterns
from tissuetime.modelling.design import Design
from tissuetime.modelling.linear import LinearModel

LIMMA = """suppressMessages(library(edgeR)); options(contrasts=c("contr.sum", "contr.poly"))
x <- as.matrix(read.csv("{0}/x.csv", row.names=1)); s <- read.csv("{0}/s.csv", stringsAsFactors=TRUE)
s$wave <- cbind(cos(s$time * pi / 12), sin(s$time * pi / 12)); d <- model.matrix(~ ({1}) * wave, s)
cells <- model.matrix(~ 0 + cell + cell:wave, s); in_cell <- sub(":.*", "", colnames(cells))
tables <- function(fit, sets) {{fit <- eBayes(fit, trend=!{2}); lapply(sets, topTable, fit=fit, number=Inf)}}
cat(min(replicate(3, system.time({{
  if ({2}) {{y <- DGEList(x); y <- voom(calcNormFactors(y[filterByExpr(y, d), ]), d)}} else y <- x
  tables(lmFit(y, d), split(seq_len(ncol(d)), attr(d, "assign"))[-1])
  waves <- grep("wave", colnames(cells)); tables(lmFit(y, cells), split(waves, in_cell[waves]))}})[3])))"""


LIMMA_LEVELS = """suppressMessages(library(edgeR))
x <- as.matrix(read.csv("{0}/x.csv", row.names=1)); s <- read.csv("{0}/s.csv")
d <- model.matrix(~ group + cos(time * pi / 12) + sin(time * pi / 12), s)
cat(min(replicate(3, system.time({{y <- DGEList(x); y <- voom(calcNormFactors(y[filterByExpr(y, d), ]), d)
  topTable(eBayes(lmFit(y, d)), 2, number=Inf)}})[3])))"""


def factorial(features, replicates):
    """Simulated counts: two genotypes on two diets, at six times."""
    rng = np.random.default_rng(0)
    cells = product(("WT", "KO"), ("chow", "HFD"), range(0, 24, 4), range(replicates))
    sheet = pd.DataFrame(cells, columns=["genotype", "diet", "time", "sample"]).assign(sample=lambda own: own.index)
    waves = np.cos((sheet["time"].to_numpy() - rng.uniform(0, 24, (features, 1))) * np.pi / 12)
    logs = rng.normal(8, 2, (features, 1)) + (rng.random((features, 1)) < 0.3) * 0.6 * waves
    counts = pd.DataFrame(rng.poisson(2 ** (logs + rng.normal(0, 0.3, logs.shape)))).add_prefix("g", axis=0)
    return counts.add_prefix("s"), sheet.assign(sample="s" + sheet["sample"].astype(str))


def against_limma(folder, name, values, sheet, formula, scale):
    values.to_csv(folder / "x.csv")
    sheet.assign(cell=sheet[formula.split(" * ")].agg("_".join, axis=1)).to_csv(folder / "s.csv")
    script = LIMMA.format(folder, formula, str(scale == "counts").upper())
    theirs = float(output("Rscript", "-e", script, one_core=True))
    ours = seconds(lambda: tt.rhythms(values, samples=sheet, design=formula, scale=scale))
    return name, ours, "limma-voom" if scale == "counts" else "limma", theirs, "timed"


def levels_against_limma(folder, name, values, sheet):
    """limma is given the true times, and fits one model."""
    values.to_csv(folder / "x.csv")
    sheet.to_csv(folder / "s.csv")
    theirs = float(output("Rscript", "-e", LIMMA_LEVELS.format(folder), one_core=True))
    for source, options in (("recorded times", {"time": "time"}), ("a model's times", {"model": "mouse"})):
        ours = seconds(partial(tt.correct, values, samples=sheet, group="group", **options))
        yield f"correct, {name}, {source}", ours, "limma-voom", theirs, "timed"


def patterns_alone():
    """Each group's fit and the patterns, which is what drylm does."""
    counts, sheet = factorial(3000, 2)
    logs, cycles, design = np.log2(counts.to_numpy().T + 1), sheet["time"].to_numpy() / 24, Design.cosinor(12)

    def work():
        models = (
            LinearModel(logs[rows], design, cycles[rows], is_moderated=True) for rows in np.split(np.arange(48), 4)
        )
        patterns.pattern_table(
            dict(zip("abcd", (own.fit(design.wave()).estimates[0] for own in models), strict=True)), 1, 1
        )

    yield "Patterns alone, 3,000 x 48 in four groups", seconds(work), "dryR", 14.5, "stated"
    options = {"samples": sheet, "group": ["genotype", "diet"], "scale": "log"}
    values = np.log2(counts + 1)
    yield "The same, with all else of rhythms", seconds(lambda: tt.rhythms(values, **options)), "dryR", 14.5, "stated"


def rows(folder):
    diet, sheet = study("rna_liver_hfd_quagliarini2019")
    sheet = sheet[["sample", "time_h", "group"]].rename(columns={"time_h": "time"})
    counts, crossed = factorial(20_000, 3)
    with threadpool_limits(1):
        found = [
            against_limma(folder, "Two groups, 25,550 x 36 counts", diet[sheet["sample"]], sheet, "group", "counts"),
            against_limma(folder, "Two by two, 20,000 x 72 counts", counts, crossed, "genotype * diet", "counts"),
            against_limma(folder, "The same as logs", np.log2(counts + 1), crossed, "genotype * diet", "log"),
            *patterns_alone(),
            *levels_against_limma(folder, "25,550 x 36 counts", diet[sheet["sample"]], sheet),
        ]
    for name, ours, other, theirs, how in found:
        yield {
            "Job": name,
            "Ours (s)": f"{ours:.3g}",
            "Peer": other,
            "Peer (s)": f"{theirs:.3g}, {how}",
            "Times faster": f"{theirs / ours:,.1f}",
        }
