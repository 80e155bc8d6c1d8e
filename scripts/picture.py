"""picture.py COMMAND...: runs the command in a terminal, and prints what it showed as SVG."""

import html
import os
import pty
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator

COLUMNS = 100
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 19, 18

# The classes are named after the numbers in the escape sequences.
STYLE = """
rect { fill: #161b22 }
text { fill: #d5dbe1; font: 14px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace;
       white-space: pre }
.s1 { fill: #ffffff; font-weight: bold } .s2 { fill: #8b949e }
.s31 { fill: #ff7b72 } .s32 { fill: #7ee787 } .s33 { fill: #e3b341 } .s36 { fill: #79c0ff }
"""


def run_in_terminal(command: list[str]) -> str:
    ours, theirs = pty.openpty()
    settings = {"TERM": "xterm", "LC_ALL": "C.UTF-8", "COLUMNS": str(COLUMNS), "LINES": "30"}
    child = subprocess.Popen(command, stdout=theirs, env={"PATH": os.environ["PATH"], **settings})
    os.close(theirs)
    shown = b""
    try:
        while chunk := os.read(ours, 4096):
            shown += chunk
    except OSError:  # Linux's way to say that the other end is closed
        pass
    if child.wait():
        sys.exit(f"{command[0]} failed")
    return shown.decode()


def spans(line: str) -> Iterator[str]:
    """Each phrase is placed by its column, so that tables line up in any font."""
    parts = ["0", *re.split(r"\x1b\[([\d;]*)m", line)]
    column = 0
    for codes, text in zip(parts[::2], parts[1::2]):
        style = " ".join(f"s{code}" for code in codes.split(";"))
        for phrase in re.finditer(r"\S+( \S+)*", text):
            x = MARGIN + (column + phrase.start()) * CELL_WIDTH
            yield f'<tspan x="{x:.1f}" class="{style}">{html.escape(phrase[0])}</tspan>'
        column += len(text)


def main() -> None:
    command = sys.argv[1:]
    lines = [f"\x1b[32m#\x1b[0m {shlex.join(command)}", *run_in_terminal(command).splitlines()]
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, len(lines) * CELL_HEIGHT + 2 * MARGIN
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" '
          f'viewBox="0 0 {width:.0f} {height}">')
    print(f'<style>{STYLE}</style>\n<rect width="100%" height="100%" rx="8"/>')
    for row, line in enumerate(lines):
        if line:
            print(f'<text y="{MARGIN + 14 + row * CELL_HEIGHT}">{"".join(spans(line))}</text>')
    print("</svg>")


main()
