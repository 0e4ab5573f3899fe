"""Every clock method on each blood and mouse transfer: mean error in hours.

python benchmarks/transfers.py
"""

import numpy as np
import pandas as pd
from studies import markdown, study

import tissuetime as tt
from tissuetime.methods.clocks.methods import METHODS


def errors(source, target, time, **options):
    """Each method's errors on the target, after training on the source."""
    (values, sheet), (test, test_sheet) = source, target
    found = tt.compare(values, samples=sheet, time=time, test=[test], test_samples=[test_sheet], **options)
    return found.tables["estimates"][["method", "error"]]


def blood(source, target, time="dlmo_phase_h", **options):
    return errors(source, target, time, subject="subject", features="all", **options)


def transfers():
    moller, far = study("blood41_moller"), study("blood41_arnardottir")
    array, sequenced = study("rna_liver_hughes2009"), study("rna_liver_aging_wang2026")
    yield "Blood, other protocol", blood(moller, study("blood41_archer"))
    yield "Blood, array to RNA-seq", blood(study("blood23_moller"), study("blood23_braun"))
    yield "Blood, other array maker", blood(moller, far, "time_h")
    yield "The same, `--calibrate cohort`", blood(moller, far, "time_h", calibrate="cohort")
    yield "Mouse liver, array to RNA-seq", errors(array, sequenced, "time_h")
    yield "Mouse liver, RNA-seq to array", errors(sequenced, array, "time_h")


if __name__ == "__main__":
    table = pd.DataFrame({name: found.groupby("method")["error"].mean() for name, found in transfers()})
    table = table.reindex(list(METHODS)).T.map(lambda error: "-" if np.isnan(error) else f"{error:.2f}")
    print(markdown(table.rename_axis("Transfer").reset_index()))
