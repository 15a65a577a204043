"""Run the named races, or all of them, and print the tables that docs/benchmarks.md shows."""

import importlib
import logging
import pkgutil
import sys

from benchmarks import races
from benchmarks.harness import ROOT

known = [module.name for module in pkgutil.iter_modules(races.__path__)]
if strangers := set(sys.argv[1:]) - set(known):
    sys.exit(f"No race called {', '.join(sorted(strangers))}. Choose from {', '.join(known)}.")
logging.getLogger("glassmine").setLevel(logging.ERROR)

for name in sys.argv[1:] or known:
    race = importlib.import_module(f"benchmarks.races.{name}")
    lines, header = [f"### {name}", "", race.__doc__.strip()], None
    print("\n".join(lines), flush=True)
    for row in race.run():
        new = [] if header == row.HEADER else ["", row.HEADER, "|---" * (row.HEADER.count("|") - 1) + "|"]
        header = row.HEADER
        lines += [*new, str(row)]
        print("\n".join([*new, str(row)]), flush=True)
    print()
    (ROOT / "out" / "bench").mkdir(parents=True, exist_ok=True)
    (ROOT / "out" / "bench" / f"{name}.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
