"""Races ndops against its peers, each in a process of its own; see docs/performance.md."""

import argparse
import json
import multiprocessing
import os
import platform
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

import cases
import report
from cases import Case
from contestants import CONTESTANTS, OURS
from measure import agree, measure, version


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add, names = parser.add_argument, partial(str.split, sep=",")
    add("--seed", type=int, default=1)
    add("--draws", type=int, default=4, help="cases of each form at each size (default 4)")
    add("--random", type=int, metavar="N", help="race N random cases instead of the forms")
    for key, example in [
        ("group", "operators,fused,casts"),
        ("form", "'reduce-*,neg'"),
        ("size", ",".join(cases.SIZES)),
        ("dtype", "'*float16,int8'"),
    ]:
        add(f"--{key}", type=names, metavar="PATTERNS", help=f"keep only these, as in {example}")
    add("--match", default="", metavar="REGEX", help="keep only cases whose description has this")
    add("--without", type=names, default=[], metavar="NAMES", help=f"of {','.join(CONTESTANTS)}")
    add("--peer-times", type=Path, metavar="FILE", help="reuse peers' times from here, and add new")
    add("--json", type=Path, metavar="FILE", help="save the run, for report.py")
    add("--worst", type=int, default=25, metavar="N", help="cases to list (default 25)")
    arguments = parser.parse_args()
    if unknown := set(arguments.without) - (CONTESTANTS.keys() - {"ndops"}):
        parser.error(f"--without cannot leave out {', '.join(unknown)}")
    return arguments


def select(arguments: argparse.Namespace) -> list[Case]:
    if arguments.random:
        drawn = cases.at_random(arguments.seed, arguments.random)
    else:
        drawn = cases.race(arguments.seed, arguments.draws)
    return [
        case
        for case in drawn
        if re.search(arguments.match, str(case))
        and all(
            any(fnmatch(getattr(case, key), pattern) for pattern in getattr(arguments, key) or "*")
            for key in ("group", "form", "size", "dtype")
        )
    ]


def run(name: str, todo: list[Case], times: dict[str, Any]) -> None:
    """Adds the contestant's version, and its outcome of each case, to `times`."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        times["version"] = process.submit(version, name).result()
        outcomes = process.map(partial(measure, name), todo)
        for done, (case, outcome) in enumerate(zip(todo, outcomes, strict=True), 1):
            times[str(case)] = outcome
            if sys.stderr.isatty():
                print(f"\r{name}: {done}/{len(todo)}\033[K", end="\r", file=sys.stderr)


def judge(case: Case, times: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The first peer that can run a case sets its answer. Another answer has no time."""
    outcomes = {name: own[str(case)] for name, own in times.items() if str(case) in own}
    ran = {name: outcome for name, outcome in outcomes.items() if "digest" in outcome}
    answer: list[float] = next((outcome["digest"] for outcome in ran.values()), [])
    right = {name: outcome for name, outcome in ran.items() if agree(outcome["digest"], answer)}
    row = {key: getattr(case, key) for key in ("group", "form", "size", "dtype", "nbytes")}
    for key in ("seconds", "seconds_with_out"):
        row[key] = {name: outcome[key] for name, outcome in right.items() if key in outcome}
    return row | {"case": str(case), "wrong": [name for name in ran if name not in right]}


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores"


def main() -> int:
    arguments = parse_arguments()
    chosen = select(arguments)
    if not chosen:
        sys.exit("race: no case passes these filters")
    saved = arguments.peer_times
    peers = json.loads(saved.read_text()) if saved and saved.exists() else {}
    times = {}
    for name, (_, _, groups) in CONTESTANTS.items():
        if name in arguments.without:
            continue
        times[name] = {} if name in OURS else peers.setdefault(name, {})
        if todo := [c for c in chosen if c.group in groups and str(c) not in times[name]]:
            run(name, todo, times[name])
            if saved:
                saved.write_text(json.dumps(peers))

    result = {
        "seed": arguments.seed,
        "hardware": hardware(),
        "versions": {name: own["version"] for name, own in times.items() if own},
        "cases": [judge(case, times) for case in chosen],
    }
    if arguments.json:
        arguments.json.write_text(json.dumps(result, indent=1))
    print(report.as_text(result, arguments.worst))
    return any(name in OURS for row in result["cases"] for name in row["wrong"])


if __name__ == "__main__":
    sys.exit(main())
