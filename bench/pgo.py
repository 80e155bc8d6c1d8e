#!/usr/bin/env python3
"""Optimises SQLite's speedtest1 with BOLT from three profiles, and compares the builds."""

import argparse
import math
import re
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BOLT = "llvm-bolt-19"
BOLT_FLAGS = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions",
              "-split-all-cold"]
TRAINING = ["--memdb", "--testset", "main", "--size", "20"]
# Other schemas and queries than the training's: wide rows, recursive queries, real numbers.
EVALUATION = ["--memdb", "--testset", "orm,cte,fp", "--size", "10"]
INSTRUCTION_CACHE = "32768,8,64"
TARGET = 0.9


@dataclass
class Counts:
    taken: int
    misses: int


def run(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stdout}")
    return done.stdout


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def training_command(program: Path, seconds: float) -> list[str]:
    """The training workload, repeated to fill about this much CPU time."""
    before = children_cpu_seconds()
    run(program, *TRAINING)
    rounds = math.ceil(seconds / (children_cpu_seconds() - before))
    once = shlex.join([str(program), *TRAINING])
    return ["sh", "-c", f"for _ in $(seq {rounds}); do {once} >/dev/null; done"]


def optimise(program: Path, output: Path, *profile: object) -> Path:
    log = run(BOLT, program, "-o", output, *profile, *BOLT_FLAGS)
    for line in log.splitlines():
        if "mismatching" in line or "non-empty execution profile" in line:
            print(f"{output.name}: {line}")
    return output


def from_cycbpf(cycbpf: Path, program: Path, training: list[str], work: Path) -> Path:
    run(cycbpf, "-o", work / "run.cyc", "--", *training)
    run(cycbpf, "export", "--format", "bolt", "--dso", program, "-o", work / "run.bolt",
        work / "run.cyc")
    return optimise(program, work / "cycbpf", "--pa", "-p", work / "run.bolt")


def from_plain_samples(program: Path, training: list[str], work: Path) -> Path:
    run("perf", "record", "-N", "-e", "cpu-clock:u", "-o", work / "perf.data", "--", *training)
    return optimise(program, work / "plain", "-nl", "-p", work / "perf.data")


def from_instrumentation(program: Path, work: Path) -> Path:
    # Debian's wrapper in /usr/bin hides where the run-time library is.
    bolt = Path(run("which", BOLT).strip()).resolve()
    run(bolt, program, "-instrument", f"-instrumentation-file={work}/exact.fdata", "-o",
        work / "counting")
    run(work / "counting", *TRAINING)
    return optimise(program, work / "instrumented", "-data", work / "exact.fdata")


def simulate(program: Path, work: Path) -> Counts:
    """Taken branches are jumps, taken conditional jumps and calls. Returns cannot change."""
    out = work / "callgrind.out"
    run("valgrind", "--tool=callgrind", "--collect-jumps=yes", "--dump-instr=yes",
        "--cache-sim=yes", f"--I1={INSTRUCTION_CACHE}", f"--callgrind-out-file={out}", program,
        *EVALUATION)
    text = out.read_text()
    taken = sum(map(int, re.findall(r"^(?:jump|jcnd|calls)=(\d+)", text, re.MULTILINE)))
    events, totals = (re.findall(rf"^{key}: (.*)", text, re.MULTILINE)[0].split()
                      for key in ("events", "totals"))
    return Counts(taken, int(totals[events.index("I1mr")]))


def wall_ratios(builds: dict[str, Path], rounds: int) -> dict[str, list[float]]:
    """Each round runs every build, in an order that rotates, and divides by the original."""
    names = list(builds)
    ratios: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(rounds):
        seconds = {}
        for name in names[turn % len(names):] + names[:turn % len(names)]:
            start = time.perf_counter()
            run(builds[name], *EVALUATION)
            seconds[name] = time.perf_counter() - start
        for name in names:
            ratios[name].append(seconds[name] / seconds["original"])
    return ratios


def interval(ratios: list[float]) -> str:
    logs = [math.log(ratio) for ratio in ratios]
    mean, margin = statistics.mean(logs), 2 * statistics.stdev(logs) / math.sqrt(len(logs))
    return f"{math.exp(mean):.3f} ({math.exp(mean - margin):.3f}..{math.exp(mean + margin):.3f})"


def gain(counts: dict[str, Counts], name: str, field: str) -> float:
    """The part of instrumentation's gain that a build gets."""
    original, exact, own = (getattr(counts[build], field)
                            for build in ("original", "instrumented", name))
    return (original - own) / (original - exact)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cycbpf", type=Path)
    parser.add_argument("speedtest1", type=Path)
    parser.add_argument("--seconds", type=float, default=60, help="of training, for each sampler")
    parser.add_argument("--rounds", type=int, default=60, help="of paired timings; at least 2")
    args = parser.parse_args()
    program = args.speedtest1.resolve()

    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        training = training_command(program, args.seconds)
        builds = {
            "original": program,
            "instrumented": from_instrumentation(program, work),
            "cycbpf": from_cycbpf(args.cycbpf.resolve(), program, training, work),
            "plain": from_plain_samples(program, training, work),
        }
        counts = {name: simulate(build, work) for name, build in builds.items()}
        ratios = wall_ratios(builds, args.rounds)

    print(f"\n{'profile':12} {'taken branches':>15} {'gain':>5} {'i-cache misses':>15} {'gain':>5}"
          "  wall time (95% interval)")
    for name, count in counts.items():
        print(f"{name:12} {count.taken:15,} {gain(counts, name, 'taken'):5.0%} {count.misses:15,} "
              f"{gain(counts, name, 'misses'):5.0%}  {interval(ratios[name])}")
    met = all(gain(counts, "cycbpf", field) >= TARGET
              and gain(counts, "cycbpf", field) > gain(counts, "plain", field)
              for field in ("taken", "misses"))
    print(f"\n{TARGET:.0%} of the instrumented gain, and ahead of plain samples:",
          "met" if met else "MISSED")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
