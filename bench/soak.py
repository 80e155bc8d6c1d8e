#!/usr/bin/env python3
"""Runs the agent on 200 processes under constant churn, and checks that it stays small and whole."""

import argparse
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

CONTAINERS = 20
PROCESSES_EACH = 10
MAX_MIB = 100
# Short-lived programs with much code between them.
VISITORS = [
    ["gzip", "-c", "/bin/sh"],
    ["xz", "-1", "-c", "/bin/sh"],
    ["sort", "/bin/sh"],
    ["sqlite3", ":memory:", "select sum(value) from generate_series(1, 200000)"],
    ["/usr/bin/python3", "-S", "-c", "sum(len(str(n)) for n in range(50000))"],
    ["true"],
]


class Container:
    """A cgroup named as a runtime would name it, running a build that no other has."""

    def __init__(self, parent: Path, program: Path, work: Path) -> None:
        name = random.randbytes(32).hex()
        self.cgroup = parent / f"cri-containerd-{name}.scope"
        self.cgroup.mkdir()
        self.program = work / name
        self.program.write_bytes(program.read_bytes() + name.encode())
        self.program.chmod(0o755)
        self.residents = [self.start_resident() for _ in range(PROCESSES_EACH)]

    def start(self, command: list[str]) -> subprocess.Popen[bytes]:
        return subprocess.Popen(["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"',
                                 str(self.cgroup), *command], stdout=subprocess.DEVNULL)

    def start_resident(self) -> subprocess.Popen[bytes]:
        return self.start([str(self.program), "2000", str(random.randint(5000, 15000))])

    def stop_resident(self) -> None:
        resident = self.residents.pop(0)
        resident.kill()
        resident.wait()

    def remove(self) -> None:
        while self.residents:
            self.stop_resident()
        self.cgroup.rmdir()
        self.program.unlink()


@dataclass
class Reading:
    mib: float
    descriptors: int


class Agent:
    def __init__(self, cycbpf: Path, cgroup: Path, folder: Path, every: float, log: Path) -> None:
        with log.open("w") as stderr:
            self.process = subprocess.Popen(
                [cycbpf, "agent", "--dir", folder, "--every", f"{every:g}s", "--listen", "0",
                 "--cgroup", cgroup], stderr=stderr)
        while not (found := re.search(r"listening on (\S+)\n", log.read_text())):
            if self.process.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.1)
        self.url = found[1]
        self.proc = Path(f"/proc/{self.process.pid}")

    def metrics(self) -> dict[str, float]:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(self.url + "/metrics") as answer:
            text = answer.read().decode()
        return {name: float(value) for name, value in re.findall(r"^(\w+) (\S+)$", text, re.M)}

    def mib(self, field: str) -> float:
        return int(re.findall(rf"{field}:\s*(\d+)", (self.proc / "status").read_text())[0]) / 1024

    def read(self) -> Reading:
        return Reading(self.mib("VmRSS"), len(os.listdir(self.proc / "fd")))


def churn(agent: Agent, containers: list[Container], program: Path, args: argparse.Namespace
          ) -> list[Reading]:
    """Each round, a second apart: three visitors and a new resident. Every fifth: a container."""
    readings: list[Reading] = []
    scrapers = []
    end = time.monotonic() + args.minutes * 60
    while (began := time.monotonic()) < end:
        turn = len(readings)
        visitors = [random.choice(containers).start(random.choice(VISITORS)) for _ in range(3)]
        for visitor in visitors:
            visitor.wait()
        container = random.choice(containers)
        container.stop_resident()
        container.residents.append(container.start_resident())
        if turn % 5 == 0:
            containers.append(Container(container.cgroup.parent, program, container.program.parent))
            containers.pop(0).remove()
        if turn % 15 == 0:
            agent.metrics()
        if turn % 60 == 20:
            scrapers.append(subprocess.Popen(["curl", "-sSf", "--noproxy", "*", "-o", os.devnull,
                                              agent.url + "/debug/pprof/profile?seconds=10"]))
        readings.append(agent.read())
        if turn % 60 == 59:
            print(f"round {turn + 1}: {readings[-1].mib:.1f} MiB, "
                  f"{readings[-1].descriptors} descriptors", flush=True)
        time.sleep(max(0, began + 1 - time.monotonic()))
    print(f"{len(readings)} rounds of churn in {args.minutes:g} minutes")
    if any(scraper.wait() for scraper in scrapers):
        sys.exit("a request for a profile failed")
    return readings


def check(holds: bool, text: str) -> bool:
    print("ok    " if holds else "MISSED", text)
    return holds


def check_flat(name: str, values: list[float]) -> bool:
    """Caches fill in the first half, so the last two quarters are compared."""
    quarter = len(values) // 4
    means = [statistics.mean(values[i * quarter:(i + 1) * quarter]) for i in range(4)]
    return check(means[3] <= 1.05 * means[2],
                 f"{name} by quarter: {', '.join(f'{mean:.1f}' for mean in means)}")


def check_accounts(build: Path, folder: Path, metrics: dict[str, float], user_s: float) -> bool:
    listing = subprocess.check_output([build / "tests/tools/intervals", *sorted(folder.iterdir())])
    starts, ends, samples, weights, lost = zip(*(map(int, line.split())
                                                 for line in listing.splitlines()))
    counted = int(metrics["cycbpf_saved_intervals_total"])
    sampled_s = sum(weights) / 1e9
    return all([
        check(starts[1:] == ends[:-1], f"{len(starts)} files without a gap"),
        check(sum(samples[:counted]) == metrics["cycbpf_samples_total"],
              f"{metrics['cycbpf_samples_total']:.0f} samples in /metrics, "
              f"{sum(samples[:counted])} in the same intervals' files"),
        check(not sum(lost), f"{sum(lost)} samples lost"),
        check(abs(sampled_s / user_s - 1) < 0.1,
              f"the samples stand for {sampled_s:.1f} s of the cgroup's {user_s:.1f} s of user time"),
    ])


def user_seconds(cgroup: Path) -> float:
    return int(re.findall(r"user_usec (\d+)", (cgroup / "cpu.stat").read_text())[0]) / 1e6


def soak(args: argparse.Namespace, cgroup: Path, containers: list[Container], work: Path) -> bool:
    program, folder = args.build / "tests/workloads/doze", args.build / "soak"
    shutil.rmtree(folder, ignore_errors=True)
    for _ in range(CONTAINERS):
        containers.append(Container(cgroup, program, work))
    agent = Agent(args.build / "cycbpf", cgroup, folder, args.every, work / "agent.log")
    try:
        before_s = user_seconds(cgroup)
        readings = churn(agent, containers, program, args)
        metrics, peak = agent.metrics(), agent.mib("VmHWM")
        user_s = user_seconds(cgroup) - before_s
    finally:
        agent.process.terminate()
        status = agent.process.wait()
        print((work / "agent.log").read_text(), end="")
    print(f"the agent and its children used {metrics['process_cpu_seconds_total']:.1f} s of CPU")
    return all([
        check(status == 0, f"exit status {status}"),
        check(peak < MAX_MIB, f"at most {peak:.1f} MiB resident"),
        check_flat("MiB", [reading.mib for reading in readings]),
        check_flat("descriptors", [reading.descriptors for reading in readings]),
        check_accounts(args.build, folder, metrics, user_s),
    ])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the files are left in its folder 'soak'")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--every", type=float, default=60, help="seconds in an interval")
    args = parser.parse_args()
    random.seed(1)
    mount = subprocess.check_output(["findmnt", "-nt", "cgroup2", "-o", "TARGET"], text=True)
    cgroup = Path(mount.splitlines()[0]) / f"cycbpf-soak-{os.getpid()}"
    containers: list[Container] = []

    cgroup.mkdir()
    with tempfile.TemporaryDirectory() as work:
        try:
            return 0 if soak(args, cgroup, containers, Path(work)) else 1
        finally:
            for container in containers:
                container.remove()
            cgroup.rmdir()


if __name__ == "__main__":
    sys.exit(main())
