"""What each rule of a default earns: the paired change over all cases when it is taken out.

    python benchmarks/rules/run.py clocks|ordering|assessment [RULE ...]

The module of that name lists its `RULES`, each a context in which the rule is off, and has `measure()`, which gives one
row for each case. Cases of one study are not independent, so each study counts once in the means and standard errors.
If it names columns as `KINDS`, the figures are first shown for each kind of case.
A rule is chosen by any part of its name.
"""

import importlib
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))  # for the benchmarks' shared modules


def by_study(cases):
    return cases.groupby("study").mean(numeric_only=True)


def paired_change(with_rule, without_rule):
    """Each figure's mean change over the studies, with its standard error."""
    figures = with_rule.select_dtypes(["number", "bool"]).columns
    changes = without_rule[figures].astype(float) - with_rule[figures].astype(float)
    changes = by_study(changes.assign(study=with_rule["study"]))
    return {figure: f"{change.mean():+.3f} ({change.sem():.3f})" for figure, change in changes.items()}


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main(name, *chosen):
    module = importlib.import_module(name)
    cases = module.measure()
    means = by_study(cases).mean()
    print(f"{len(cases):,} cases from {cases['study'].nunique()} studies\n")
    if kinds := getattr(module, "KINDS", None):
        print(cases.groupby([*kinds, "study"]).mean().groupby(kinds).mean().round(2).to_string(), end="\n\n")
    print_row("Rule taken out", *means.index)
    print_row(*["---"] * (len(means) + 1))
    print_row("None", *means.map("{:.3f}".format))
    for rule, switched_off in module.RULES.items():
        if not chosen or any(part.lower() in rule.lower() for part in chosen):
            with switched_off():
                change = paired_change(cases, module.measure())
            print_row(rule, *(change[figure] for figure in means.index))


if __name__ == "__main__":
    main(*sys.argv[1:])
