"""Times each feature through each interface, and prints ratios from the same run."""

import argparse
import random

from benchmarks import (
    in_browser,
    in_python,
    of_models,
    on_command_line,
    on_static_site,
    over_http,
    under_load,
)

PARTS = {
    "http": over_http.run,
    "browser": in_browser.run,
    "python": in_python.run,
    "models": of_models.run,
    "cli": on_command_line.run,
    "site": on_static_site.run,
    "load": under_load.run,
}

parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="for the inputs")
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"no such part: {', '.join(unknown)}")
print(f"seed {options.seed}")
for name in options.parts or PARTS:
    print(f"\n{name}")
    PARTS[name](random.Random(options.seed))
