#!/usr/bin/env python3
"""
compare.py CYCBPF PROGRAM...: profiles each program and prints estimate, interval and truth.

ACCURACY_SECONDS sets the length of each run, and ACCURACY_FLAGS adds options. ACCURACY_KEEP names a
folder that keeps the profiles, so that a change to the analysis can be judged on the same ones.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Optional

SECONDS = os.environ.get("ACCURACY_SECONDS", "10")
FLAGS = os.environ.get("ACCURACY_FLAGS", "").split()
LEAST_SHARE = 5.0

Row = dict[str, Any]


@dataclass
class Truth:
    function: str
    depth: int
    iterations: int
    entries: int
    ns: int


@dataclass
class Score:
    """How one kind of figure fared."""

    name: str
    tolerance: float
    errors: list[Optional[float]] = field(default_factory=list)
    held: list[bool] = field(default_factory=list)

    def judge(self, row: Row, key: str, truth: float) -> str:
        value, low, high = (row.get(key + end) for end in ("", "_low", "_high"))
        if value is None:
            self.errors.append(None)
            return f"{'-':>9} {'':21} {truth:9.4g} {'':7}"
        holds = low <= truth * 1.001 and (high is None or truth * 0.999 <= high)
        error = None if high is None else value / truth - 1
        self.errors.append(error)
        self.held.append(holds)
        interval = f"({low:.4g}..{'' if high is None else format(high, '.4g')})"
        verdict = "bound" if error is None else f"{error:+.0%}"
        return f"{value:9.4g} {interval:21} {truth:9.4g} {verdict:>6}{' ' if holds else '!'}"

    def summary(self) -> str:
        close = sum(error is not None and abs(error) <= self.tolerance for error in self.errors)
        return (
            f"{self.name}: {close} of {len(self.errors)} within {self.tolerance:.0%}, "
            f"{self.errors.count(None)} missing or bounds; "
            f"{sum(self.held)} of {len(self.held)} intervals hold the truth"
        )


def run(*command: object) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done


def profile(cycbpf: str, program: str, folder: Path) -> tuple[list[Row], list[Truth], float]:
    """The report's loops, the program's own account of them, and its CPU time."""
    saved, account = (folder / (Path(program).name + end) for end in (".cyc", ".truth"))
    if not account.exists():
        command = [cycbpf, "--format", "json", "-o", saved, *FLAGS, "--", program, SECONDS]
        account.write_text(run(*command).stderr)
    report = run(cycbpf, "report", "--view", "loops", "--format", "json", saved)
    lines = [line.split() for line in account.read_text().splitlines() if line]
    truths = [Truth(words[1], *map(int, words[2:])) for words in lines if words[0] == "loop"]
    total_ns = next(float(words[1]) for words in lines if words[0] == "total")
    return json.loads(report.stdout)["loops"], truths, total_ns


def find(rows: list[Row], truth: Truth) -> Row:
    """The hottest such loop. The compiler may have added a suffix to the function's name."""
    for row in rows:
        if (row["symbol"] or "").split(".")[0] == truth.function and row["depth"] == truth.depth:
            return row
    return {}


def main(folder: Path) -> None:
    trips, times = Score("trips", 0.15), Score("ns an iteration", 0.25)
    share_errors: list[float] = []
    print(f"{'':20} {'share':>5} {'truth':>5}", end="")
    for name in ("trips", "ns/iter"):
        print(f" {name:>9} {'95% interval':21} {'truth':>9} {'error':>6} ", end="")
    for program in sys.argv[2:]:
        print(f"\n{os.path.basename(program)}", flush=True)
        rows, truths, total_ns = profile(sys.argv[1], program, folder)
        for truth in truths:
            row, share = find(rows, truth), 100 * truth.ns / total_ns
            seen = row.get("share") or 0.0
            if (share or seen) < LEAST_SHARE:
                continue
            line = f"  {truth.function:16} {truth.depth} {seen:5.1f} "
            line += f"{share:5.1f} " if truth.ns else f"{'-':>5} "
            line += trips.judge(row, "trips", truth.iterations / truth.entries)
            if truth.ns:
                share_errors.append(abs(seen - share))
                line += " " + times.judge(row, "ns_per_iteration", truth.ns / truth.iterations)
            print(line.rstrip(), flush=True)
    print(f"\n{trips.summary()}\n{times.summary()}")
    print(
        f"shares: {sum(error <= 3 for error in share_errors)} of {len(share_errors)} "
        f"within 3 points, the worst {max(share_errors):.1f} off"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(os.environ.get("ACCURACY_KEEP", scratch)))
