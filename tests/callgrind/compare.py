#!/usr/bin/env python3
"""compare.py CYCBPF FOLDER [PROGRAM...]: estimates for real programs beside callgrind's counts.

Each program does the same work over and over, live at each of ACCURACY_RATES, and once under
callgrind. Counts and profiles are kept in FOLDER; with ACCURACY_REUSE=1, those profiles are
analysed again. Only the program's main object is compared, as the C library chooses other code
under valgrind.
"""

import json
import os
import random
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from typing import Any, Optional

sys.dont_write_bytecode = True
import exact  # noqa: E402

SECONDS = os.environ.get("ACCURACY_SECONDS", "10")
RATES = os.environ.get("ACCURACY_RATES", "default 5000").split()
REPEATS = 2000
HOT_BRANCHES = 0.9  # of the passes over conditional branches
HOT_LOOP = 5.0
MOST_POINTS = 2.0
LEAST_OVERLAP = 90.0

Row = dict[str, Any]


@dataclass
class Program:
    object: str
    command: list[str]
    work: str  # an argument that may be repeated
    least_timed: float = 0  # the percentage of the time that should be in blocks with a time


SQL = os.path.join(os.path.dirname(os.path.abspath(__file__)), "workload.sql")
PROGRAMS = {
    "gzip": Program("gzip", ["gzip", "-c"], "text", 80),
    "sqlite3": Program("libsqlite3", ["sqlite3", ":memory:"], ".read workload.sql", 60),
    "xz": Program("liblzma", ["xz", "-c", "-T1", "-2"], "text"),
    "zstd": Program("zstd", ["zstd", "-c", "--single-thread", "--no-asyncio", "-9"], "text"),
}


def write_inputs() -> None:
    """Words whose frequencies follow Zipf's law, and the SQL."""
    dice, letters = random.Random(1), "etaoinshrdlucmfwypvbgk"
    odds = range(len(letters), 0, -1)
    words = ["".join(dice.choices(letters, odds, k=dice.randint(2, 10))) for _ in range(5000)]
    with open("text", "w", encoding="ascii") as file:
        file.write(" ".join(dice.choices(words, [1 / n for n in range(1, 5001)], k=400000)))
    subprocess.run(["cp", SQL, "."], check=True)


def count(name: str, program: Program) -> exact.Counts:
    output = f"{name}.callgrind"
    if not (os.environ.get("ACCURACY_REUSE") and os.path.exists(output)):
        command = [*exact.CALLGRIND, f"--callgrind-out-file={output}", *program.command]
        subprocess.run([*command, program.work], stdout=subprocess.DEVNULL, check=True)
    return exact.read(output, program.object)


def profile(cycbpf: str, name: str, program: Program, rate: str) -> Row:
    saved = f"{name}-{rate}.cyc"
    if not (os.environ.get("ACCURACY_REUSE") and os.path.exists(saved)):
        options = ["-d", SECONDS, "-o", saved] + (["-F", rate] if rate.isdigit() else [])
        endless = [*program.command, *[program.work] * REPEATS]
        with subprocess.Popen(endless, stdout=subprocess.DEVNULL) as target:
            try:
                command = [cycbpf, "-p", str(target.pid), *options]
                subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            finally:
                target.kill()
    report = [cycbpf, "report", "--view", "blocks,loops,branches", "--format", "json", saved]
    result: Row = json.loads(subprocess.run(report, stdout=subprocess.PIPE, check=True).stdout)
    return result


def rows_in(counts: exact.Counts, rows: list[Row], key: str) -> list[Row]:
    return [r for r in rows if r["dso"] == counts.path and int(r[key], 16) in counts.mnemonics]


def overlap(counts: exact.Counts, rows: list[Row], key: str) -> float:
    found: Counter[exact.Branch] = Counter()
    for row in rows:
        found[counts.branch(int(row["from"], 16), int(row["to"], 16))] += row[key] or 0
    ours, theirs = sum(found.values()), sum(counts.taken.values())
    return 100 * sum(min(n / ours, counts.taken[branch] / theirs) for branch, n in found.items())


def taken_error(counts: exact.Counts, rows: list[Row]) -> tuple[float, int, int]:
    """The mean error of the hot branches' taken shares, their number, and how many have none.

    A branch without a row was never seen to be taken, which counts as a share of 0.
    """
    shares = {int(row["from"], 16): row["taken_share"] for row in rows}
    taken = {a: n for (a, _), n in counts.taken.items() if counts.is_conditional(a)}
    left = HOT_BRANCHES * sum(counts.executed[address] for address in taken)
    errors: list[Optional[float]] = []
    for address in sorted(taken, key=lambda address: -counts.executed[address]):
        share, truth = shares.get(address, 0), 100 * taken[address] / counts.executed[address]
        errors.append(None if share is None else abs(share - truth))
        if (left := left - counts.executed[address]) < 0:
            break
    known = [error for error in errors if error is not None]
    return sum(known) / len(known), len(errors), len(errors) - len(known)


def true_trips(counts: exact.Counts, graph: exact.Graph, row: Row, rows: list[Row]) -> float:
    """The passes over the header for each entry, or 0 if the loop never went round."""
    outer = {other["header"]: other["outer_header"] for other in rows}
    around, header = [], row["outer_header"]
    while header:
        around.append(int(header, 16))
        header = outer.get(header)
    body = graph.body(int(row["header"], 16), around)
    return counts.executed[int(row["header"], 16)] / max(graph.entries(body), 1) if body else 0


def print_loops(counts: exact.Counts, rows: list[Row]) -> None:
    """A header that only tests is passed once more than the trips, so either number will do."""
    graph = exact.Graph(counts)
    for row in rows:
        if max(row["share"] or 0, row["own_share"] or 0) < HOT_LOOP:
            continue
        truth, low, high = true_trips(counts, graph, row, rows), row["trips_low"], row["trips_high"]
        if low is None:
            text = "-"
        else:
            text = f"{row['trips']:.4g} ({low:.4g}..{high:.4g})" if high else f">={low:.4g}"
        fails = low is not None and (low > truth or (high is not None and high < truth - 1))
        place = f"{row['symbol'] or ''} {row['header']}".strip()
        print(f"    {place:36} {row['share']:5.1f}% {text:>26} {truth:10.4g}{' !' * fails}")


def compare(counts: exact.Counts, report: Row, program: Program) -> bool:
    branches = rows_in(counts, report["branches"], "from")
    shared = overlap(counts, branches, "share")
    error, nr_hot, nr_missing = taken_error(counts, branches)
    timed = sum(row["share"] or 0 for row in report["blocks"] if row["avg_ns"] is not None)
    print(f"  branch counts overlap by {shared:.1f}%", end="")
    print(f" (unweighted, {overlap(counts, branches, 'count'):.1f}%)")
    print(f"  taken shares of {nr_hot} hot branches: {error:.2f} points off, {nr_missing} missing")
    print(f"  blocks with a time of their own have {timed:.1f}% of the time")
    print(f"    {'loop':36} {'share':>6} {'trips':>26} {'callgrind':>10}")
    print_loops(counts, rows_in(counts, report["loops"], "header"))
    return shared >= LEAST_OVERLAP and error <= MOST_POINTS and timed >= program.least_timed


def main() -> None:
    cycbpf, missed = os.path.abspath(sys.argv[1]), []
    os.makedirs(sys.argv[2], exist_ok=True)
    os.chdir(sys.argv[2])
    write_inputs()
    for name in sys.argv[3:] or PROGRAMS:
        counts = count(name, PROGRAMS[name])
        for rate in RATES:
            report = profile(cycbpf, name, PROGRAMS[name], rate)
            print(f"\n{name}, rate {rate}: {report['totals']['samples']} samples")
            if not compare(counts, report, PROGRAMS[name]):
                missed.append(f"{name} at rate {rate}")
    if missed:
        sys.exit(f"\nOff target: {', '.join(missed)}")


if __name__ == "__main__":
    main()
