"""The exact counts of one object file's instructions and branches, from callgrind."""

import os
import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Iterable, Optional

CALLGRIND = (
    "valgrind -q --tool=callgrind --dump-instr=yes --dump-line=no --collect-jumps=yes "
    "--skip-plt=no --compress-pos=no --compress-strings=no"
).split()

# A source and a target. Calls and returns have no target: callgrind's are not all addresses.
Branch = tuple[int, Optional[int]]


@dataclass
class Counts:
    path: str
    mnemonics: dict[int, str]
    executed: Counter[int] = field(default_factory=Counter)
    taken: Counter[Branch] = field(default_factory=Counter)
    arrived: Counter[int] = field(default_factory=Counter)  # by a jump or a call

    def branch(self, source: int, target: int) -> Branch:
        return (source, None) if (source, None) in self.taken else (source, target)

    def is_conditional(self, address: int) -> bool:
        return self.mnemonics[address].startswith("j") and self.mnemonics[address] != "jmp"

    def edges(self) -> Counter[tuple[int, int]]:
        """Those within functions. What did not arrive by a branch came from just before."""
        edges = Counter({(a, b): n for (a, b), n in self.taken.items() if b is not None})
        addresses = sorted(self.mnemonics)
        for before, address in zip(addresses, addresses[1:]):
            falls = self.executed[before] and self.mnemonics[before] not in ("jmp", "ret")
            if falls and self.executed[address] > self.arrived[address]:
                edges[before, address] += self.executed[address] - self.arrived[address]
        return edges


def disassemble(path: str) -> dict[int, str]:
    command = ["objdump", "-d", "-j", ".text", "--no-show-raw-insn", path]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = re.findall(r"^ *([0-9a-f]+):\t(?:(?:notrack|bnd|repz) )?(\S+)", listing, re.MULTILINE)
    return {int(address, 16): mnemonic for address, mnemonic in found}


def read(output: str, name: str) -> Counts:
    """Reads callgrind's output for the object whose file name begins with `name`."""
    with open(output, encoding="utf-8", errors="replace") as file:
        lines = file.read().splitlines()
    objects = (line[3:] for line in lines if line.startswith("ob="))
    path = next(path for path in objects if os.path.basename(path).startswith(name))
    counts = Counts(path, disassemble(path))
    current, callee, rest = "", "", iter(lines)
    for line in rest:
        key, _, value = line.partition("=")
        if key == "ob":
            current = value
        elif key == "cob":
            callee = value
        elif key in ("calls", "jump", "jcnd"):
            count, target = int(re.split("[ /]", value)[0]), int(value.split()[1], 16)
            source = int(next(rest).split()[0], 16)
            if ((callee or current) if key == "calls" else current) == path:
                counts.arrived[target] += count
            if current == path and source != target and source in counts.mnemonics:
                counts.taken[source, None if key == "calls" else target] += count
            callee = ""
        elif current == path and line.startswith("0x"):
            counts.executed[int(line.split()[0], 16)] += int(line.split()[1])
    for address, count in counts.executed.items():
        if counts.mnemonics.get(address) == "ret":
            counts.taken[address, None] = count
    return counts


class Graph:
    """The edges that were executed."""

    def __init__(self, counts: Counts) -> None:
        self.edges = counts.edges()
        self.after: dict[int, list[int]] = defaultdict(list)
        self.before: dict[int, list[int]] = defaultdict(list)
        for source, target in self.edges:
            self.after[source].append(target)
            self.before[target].append(source)

    def body(self, header: int, outer_headers: Iterable[int]) -> set[int]:
        """The instructions on the ways from a header back to itself, within the loops around it."""

        def reach(neighbours: dict[int, list[int]]) -> set[int]:
            seen, stack = set(outer_headers), [header]
            while stack:
                fresh = set(neighbours[stack.pop()]) - seen
                seen |= fresh
                stack += fresh
            return seen - set(outer_headers)

        return reach(self.after) & reach(self.before)

    def entries(self, body: set[int]) -> int:
        return sum(self.edges[a, b] for b in body for a in self.before[b] if a not in body)
