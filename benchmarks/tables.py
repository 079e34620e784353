"""The command line that the benchmarks share, and how their tables get into docs/."""

import argparse
import os
import re
from pathlib import Path

os.environ["TQDM_DISABLE"] = "1"

from epikit.experiments.data import markdown

DOCS = Path(__file__).parents[1] / "docs"


def publish(name, rows):
    """Rewrite the one table in docs/ that lies between `<!-- table NAME -->` and `<!-- end -->`."""
    start = f"<!-- table {name} -->"
    (page,) = (page for page in DOCS.glob("*.md") if start in page.read_text(encoding="utf-8"))
    table = f"{start}\n\n{markdown(rows)}\n\n<!-- end -->"
    old = re.compile(f"{re.escape(start)}.*?<!-- end -->", re.DOTALL)
    page.write_text(old.sub(lambda _: table, page.read_text(encoding="utf-8")), encoding="utf-8")


def print_tables(description, tables):
    """`tables` maps each name to a function from the data folder to rows."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data_dir", nargs="?", help="the benchmark data; without it, crops of the samples")
    parser.add_argument("--only", nargs="+", choices=tables, default=tables)
    parser.add_argument("--write", action="store_true", help="also rewrite the tables in docs/")
    args = parser.parse_args()
    for name in args.only:
        rows = tables[name](args.data_dir)
        print(f"\n## {name}\n\n{markdown(rows)}", flush=True)
        if args.write:
            publish(f"{Path(parser.prog).stem}:{name}", rows)
