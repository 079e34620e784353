import re
from pathlib import Path

import nbformat

ROOT = Path(__file__).parents[2]


def rows_of(text):
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in re.findall(r"^\|.*", text, re.M))
    return {claim: cells for claim, *cells in rows}


def test_notebook_05_states_the_verdicts_that_the_benchmark_wrote():
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    tables = re.findall(r"table papers:(?:turkan|benoit) -->.*?-\: \| :-+ \|\n(.*?)<!-- end", page, re.S)
    cells = nbformat.read(ROOT / "notebooks/05_the_papers_tested.ipynb", 4).cells
    stated, measured = rows_of("\n".join(cell.source for cell in cells)), rows_of("".join(tables))
    assert len(measured) == 13
    for claim, (*_, verdict) in measured.items():
        said = stated[claim][0].lower()
        assert said == verdict.lower() if ";" in verdict else ";" not in said and said.startswith(verdict)
