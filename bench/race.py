"""Races ndops against its peers, each in a process of its own; see docs/performance.md."""

import argparse
import json
import multiprocessing
import os
import platform
import re
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

import cases
import chains
import neighbours
import report
from cases import Case
from contestants import CONTESTANTS, OURS, enters
from measure import agree, measure, nearly_agree, version


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add, names = parser.add_argument, partial(str.split, sep=",")
    add("--seed", type=int, default=1)
    add("--draws", type=int, default=4, help="cases of each form at each size (default 4)")
    for key, what in [
        ("random", "random cases of the five operators"),
        ("neighbours", "cases of the neighbouring operators, which take turns,"),
        ("chains", "random fused chains"),
    ]:
        add(f"--{key}", type=int, default=0, metavar="N", help=f"race N {what} instead")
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
    add(
        "--worst",
        type=int,
        default=15,
        metavar="N",
        help="cases to list of each group (default 15)",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.without) - (CONTESTANTS.keys() - {"ndops"}):
        parser.error(f"--without cannot leave out {', '.join(unknown)}")
    return arguments


def select(arguments: argparse.Namespace) -> list[Case]:
    drawn = [
        *cases.at_random(arguments.seed, arguments.random),
        *neighbours.draw(arguments.seed, arguments.neighbours),
        *chains.draw(arguments.seed, arguments.chains),
    ] or cases.race(arguments.seed, arguments.draws)
    return [
        case
        for case in drawn
        if re.search(arguments.match, str(case))
        and all(
            any(fnmatch(getattr(case, key), pattern) for pattern in getattr(arguments, key) or "*")
            for key in ("group", "form", "size", "dtype")
        )
    ]


class Runner:
    """A contestant's process. It is stopped between turns, or its idle threads would spin."""

    def __init__(self, name: str, exits: ExitStack) -> None:
        self.name = name
        self.pool = exits.enter_context(
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        )
        self.pid = self.pool.submit(os.getpid).result()
        exits.callback(self.resume)

    def resume(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGCONT)

    def turn(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self.resume()
        result = self.pool.submit(function, self.name, *arguments).result()
        os.kill(self.pid, signal.SIGSTOP)
        return result


def run(chosen: list[Case], times: dict[str, dict[str, Any]]) -> None:
    """Adds what `times` lacks. All take their turns on one case before the next, so that they meet
    the machine in the same state."""
    with ExitStack() as exits:
        runners: dict[str, Runner] = {}
        for done, case in enumerate(chosen, 1):
            for name, own in times.items():
                if not enters(name, case) or str(case) in own:
                    continue
                if name not in runners:
                    runners[name] = Runner(name, exits)
                    own["version"] = runners[name].turn(version)
                own[str(case)] = runners[name].turn(measure, case)
            if sys.stderr.isatty():
                print(f"\r{done}/{len(chosen)}\033[K", end="\r", file=sys.stderr)


def judge(case: Case, times: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The first peer that can run a case sets its answer. Another answer has no time.

    NumPy rounds each step once, so ours must have its bits. Others may round otherwise."""
    outcomes = {name: own[str(case)] for name, own in times.items() if str(case) in own}
    ran = {name: outcome for name, outcome in outcomes.items() if "digest" in outcome}
    first: dict[str, Any] = next(iter(ran.values()), {})
    exact = OURS if "numpy" in ran else ()
    right = {
        name: outcome
        for name, outcome in ran.items()
        if agree(outcome["digest"], first["digest"])
        or (name not in exact and nearly_agree(outcome, first))
    }
    row = {key: getattr(case, key) for key in ("group", "op", "form", "size", "dtype", "nbytes")}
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
    entered = [name for name in CONTESTANTS if name not in arguments.without]
    times: dict[str, dict[str, Any]] = {
        name: {} if name in OURS else peers.setdefault(name, {}) for name in entered
    }
    run(chosen, times)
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
