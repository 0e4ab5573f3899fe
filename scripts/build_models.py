"""Rebuild the bundled models, their table of gene ids and docs/models.md from the shared data.

    python scripts/build_models.py [SHARED]

Every figure on a card is measured here, on data that the model being tested did not see.
"""

from pathlib import Path

import pandas as pd
from builds import blood, endometrium, gene_table, human, mouse

import tissuetime as tt


def write_cards():
    lines = [
        "# Bundled models",
        "",
        "`tissuetime models` prints these cards. `python scripts/build_models.py` rebuilds the models and this page.",
        "Errors are in hours, or for the endometrium in days. Coverage and width are those of the 90% interval.",
        "Each model holds only fitted parameters. Citations and accessions are as the data's sources gave them.",
        "Gene ids come from HGNC and MGI.",
    ]
    for name, card in tt.models().items():
        table = pd.DataFrame(card["held_out"]).T
        lines += ["", f"## {name}", "", f"{card['title']} Time zero is {card['time_zero']}. It needs {card['needs']}."]
        lines += ["", f"{card['training_data']} {card['credit']}", "", f"Genes: {', '.join(card['genes'])}.", ""]
        if card["tissues"]:
            lines += [f"Tissues: {', '.join(card['tissues'])}.", ""]
        rows = [["Tested on", *table.columns.str.replace("_", " ")], ["---"] * (table.shape[1] + 1)]
        rows += [[label, *(f"{value:.2f}" for value in row)] for label, row in table.iterrows()]
        lines += [*(f"| {' | '.join(row)} |" for row in rows), "", *(f"- {limit}" for limit in card["limits"])]
    (Path(__file__).parents[1] / "docs" / "models.md").write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    for part in (gene_table, blood, mouse, human, endometrium):
        part.build()
    write_cards()
