#!/usr/bin/env python3
"""Optimises SQLite's speedtest1 with BOLT from three profiles, and compares the builds.

Everything is kept beside the program, and is made again only if its inputs are newer.
"""

import argparse
import math
import re
import resource
import shlex
import statistics
import shutil
import subprocess
import sys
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
FREQUENCY_HZ = 4000  # perf's default, for both samplers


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


def bolt(program: Path, output: Path, *flags: object) -> Path:
    # On some builds, BOLT 19 grows without end when it has samples without branches.
    log = run("prlimit", f"--data={4 << 30}", BOLT, program, "-o", output, *flags)
    for line in log.splitlines():
        if "mismatching" in line or "non-empty execution profile" in line:
            print(f"{output.name}: {line}", flush=True)
    return output


def optimise(program: Path, output: Path, *profile: object) -> Path:
    return bolt(program, output, *profile, *BOLT_FLAGS)


def is_fresh(product: Path, source: Path) -> bool:
    return product.exists() and product.stat().st_mtime_ns >= source.stat().st_mtime_ns


def from_cycbpf(cycbpf: Path, program: Path, seconds: float, work: Path) -> Path:
    build = work / f"cycbpf-{seconds:g}s"
    if not (is_fresh(build, program) and is_fresh(build, cycbpf)):
        run(cycbpf, "-F", FREQUENCY_HZ, "-o", work / "run.cyc", "--",
            *training_command(program, seconds))
        run(cycbpf, "export", "--format", "bolt", "--dso", program, "-o", work / "run.bolt",
            work / "run.cyc")
        bolt(program, work / "run.fdata", "--aggregate-only", "--pa", "-p", work / "run.bolt")
        optimise(program, build, "-data", work / "run.fdata")
    return build


def from_plain_samples(program: Path, seconds: float, work: Path) -> Path:
    build = work / f"plain-{seconds:g}s"
    if not is_fresh(build, program):
        run("perf", "record", "-N", "-e", "cpu-clock:u", "-F", FREQUENCY_HZ, "-o",
            work / "perf.data", "--", *training_command(program, seconds))
        optimise(program, build, "-nl", "-p", work / "perf.data")
    return build


def from_instrumentation(program: Path, work: Path) -> Path:
    build = work / "instrumented"
    if not is_fresh(build, program):
        # Debian's link in /usr/bin hides where the run-time library is.
        run(Path(shutil.which(BOLT) or BOLT).resolve(), program, "-instrument",
            f"-instrumentation-file={work}/exact.fdata", "-o", work / "counting")
        run(work / "counting", *TRAINING)
        optimise(program, build, "-data", work / "exact.fdata")
    return build


def simulate(program: Path) -> Counts:
    """Taken branches are jumps, taken conditional jumps and calls. Returns cannot change."""
    out = program.with_name(program.name + ".callgrind")
    if not is_fresh(out, program):
        partial = out.with_suffix(".partial")
        run("valgrind", "--tool=callgrind", "--collect-jumps=yes", "--dump-instr=yes",
            "--cache-sim=yes", f"--I1={INSTRUCTION_CACHE}", f"--callgrind-out-file={partial}",
            program, *EVALUATION)
        partial.rename(out)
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
    parser.add_argument("--seconds", type=float, default=20, help="of training, for each sampler")
    parser.add_argument("--rounds", type=int, default=60, help="of paired timings; at least 2")
    args = parser.parse_args()
    program = args.speedtest1.resolve()
    work = program.parent

    builds = {
        "original": program,
        "instrumented": from_instrumentation(program, work),
        "cycbpf": from_cycbpf(args.cycbpf.resolve(), program, args.seconds, work),
        "plain": from_plain_samples(program, args.seconds, work),
    }
    counts = {name: simulate(build) for name, build in builds.items()}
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
