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
from pathlib import Path
from typing import Any, Optional

sys.dont_write_bytecode = True
import exact  # noqa: E402

SECONDS = os.environ.get("ACCURACY_SECONDS", "10")
RATES = os.environ.get("ACCURACY_RATES", "default 5000").split()
REPEATS = 2000
HOT_BRANCHES = 0.9  # of the passes over conditional branches
HOT_LOOP = 5.0
MOST_POINTS = 2.0
NEAR_TIME = 0.25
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


def repeats_per_second(pid: int, program: Program) -> float:
    """For a second of user time, going by the bytes that the process has read."""
    read = int(Path(f"/proc/{pid}/io").read_text(encoding="ascii").split()[1])
    ticks = int(Path(f"/proc/{pid}/stat").read_text(encoding="ascii").split()[13])
    return read / os.path.getsize(program.work.split()[-1]) * os.sysconf("SC_CLK_TCK") / ticks


def profile(cycbpf: str, name: str, program: Program, rate: str) -> Row:
    saved = f"{name}-{rate}.cyc"
    if not (os.environ.get("ACCURACY_REUSE") and os.path.exists(saved)):
        options = ["-d", SECONDS, "-o", saved] + (["-F", rate] if rate.isdigit() else [])
        endless = [*program.command, *[program.work] * REPEATS]
        with subprocess.Popen(endless, stdout=subprocess.DEVNULL) as target:
            try:
                command = [cycbpf, "-p", str(target.pid), *options]
                subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
                pace = repeats_per_second(target.pid, program)
            finally:
                target.kill()
        Path(saved + ".pace").write_text(str(pace), encoding="ascii")
    report = [cycbpf, "report", "--view", "blocks,loops,branches", "--format", "json", saved]
    result: Row = json.loads(subprocess.run(report, stdout=subprocess.PIPE, check=True).stdout)
    result["pace"] = float(Path(saved + ".pace").read_text(encoding="ascii"))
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


def print_times(counts: exact.Counts, report: Row) -> None:
    """The times of the blocks that end at one branch imply how often that was taken."""
    taken: Counter[int] = Counter()
    for (source, _), number in counts.taken.items():
        taken[source] += number
    sums: dict[int, list[float]] = {}
    for row in rows_in(counts, report["blocks"], "end"):
        if row["avg_ns"] and row["avg_cycles"] and taken[int(row["end"], 16)]:
            per_second = row["share"] / 100 * 1e9 / row["avg_ns"]
            ends = (row["avg_cycles"] / row[f"avg_cycles_{end}"] for end in ("high", "low"))
            more = [row["share"], per_second, *(per_second * factor for factor in ends)]
            before = sums.get(int(row["end"], 16), [0] * 4)
            sums[int(row["end"], 16)] = [a + b for a, b in zip(before, more)]
    near = held = width = whole = 0.0
    for end, (share, value, low, high) in sums.items():
        truth = taken[end] * report["pace"]
        near += share * (abs(truth / value - 1) <= NEAR_TIME)
        held += share * (low <= truth <= high)
        width += share * high / value
        whole += share
    if whole:
        print(f"    of that, {near / whole:.0%} is within {NEAR_TIME:.0%}", end="")
        print(f" and {held / whole:.0%} within its interval of x/÷ {width / whole:.1f}")


def true_trips(counts: exact.Counts, graph: exact.Graph, row: Row, rows: list[Row]) -> float:
    """The passes over the header for each entry, or 1 if the loop never went round."""
    outer = {other["header"]: other["outer_header"] for other in rows}
    around, header = [], row["outer_header"]
    while header:
        around.append(int(header, 16))
        header = outer.get(header)
    body = graph.body(int(row["header"], 16), around)
    return counts.executed[int(row["header"], 16)] / max(graph.entries(body), 1) if body else 1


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
    print_times(counts, report)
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
