#!/usr/bin/env python3
"""Compares two release builds of toolscope as a user runs them, and exits with 1 if a figure misses its target.

usage: against.py OLD_BINARY NEW_BINARY FOLDER_OF_LISTS

docs/performance.md has the method and the figures.
"""

import json
import os
import pty
import resource
import select
import shutil
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

RUNS = 40
SAVES = 20
MODELS = ["gpt-5.5", "gpt-6.3-astra"]
SEARCH = ["search", "issue", "--demo", "--json"]
WHY = ["why", "create_issue", "--demo"]
MAX_CPU_RATIO = 4
MAX_SAVE_RATIO = 0.5
MAX_MEGABYTES = 30
TIMEOUT_SECONDS = 120
# No real tool has this word, so the one that a save adds is the only answer.
WORD = "zyzzyva"


def environment(home: Path) -> dict[str, str]:
    """With an empty home and no PATH, toolscope finds neither settings nor a Codex to ask."""
    return {"HOME": str(home), "TERM": "xterm-256color", "LANG": "C.UTF-8", "PATH": ""}


def cpu_seconds(command: list[str], home: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, stdout=subprocess.DEVNULL, env=environment(home), check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


class Explorer:
    """The explorer in a terminal, on its own copy of the lists."""

    def __init__(self, binary: str, lists: Path, model: str, home: Path) -> None:
        folder = Path(tempfile.mkdtemp(dir=home))
        for source in lists.iterdir():
            shutil.copyfile(source, folder / source.name)
        self.file = max(folder.iterdir(), key=lambda file: file.stat().st_size)
        self.list = json.loads(self.file.read_text())

        self.terminal, inside = pty.openpty()
        termios.tcsetwinsize(inside, (45, 160))
        self.process = subprocess.Popen(
            [binary, str(folder), "-m", model],
            stdin=inside,
            stdout=inside,
            stderr=inside,
            env=environment(home),
            start_new_session=True,
        )
        os.close(inside)
        self.wait_for("tokens")
        os.write(self.terminal, f"/{WORD}".encode())
        self.wait_until_idle()

    def wait_for(self, text: str) -> None:
        output = b""
        while text.encode() not in output:
            if not select.select([self.terminal], [], [], TIMEOUT_SECONDS)[0]:
                sys.exit(f"{text} never shows")
            output += os.read(self.terminal, 1 << 16)

    def cpu_ticks(self) -> list[str]:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return fields[11:13]

    def wait_until_idle(self) -> None:
        """Lets the jobs finish, so that they take no time from the other explorer."""
        ticks: list[str] = []
        while ticks != self.cpu_ticks():
            ticks = self.cpu_ticks()
            while select.select([self.terminal], [], [], 0.3)[0]:
                os.read(self.terminal, 1 << 16)

    def time_save(self, number: int) -> float:
        # Only changed cells are written to the terminal, so each name differs from the last in every letter.
        name = "qj"[number % 2] * 8
        tool = {"name": name, "description": WORD, "inputSchema": {"type": "object"}}
        text = json.dumps({**self.list, "tools": [*self.list["tools"], tool]}, separators=(",", ":"))
        start = time.perf_counter()
        self.file.write_text(text)
        self.wait_for(name)
        seconds = time.perf_counter() - start
        self.wait_until_idle()
        return seconds

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


def median_saves(binaries: list[str], lists: Path, model: str, home: Path) -> list[float]:
    explorers: list[Explorer] = []
    try:
        for binary in binaries:
            explorers.append(Explorer(binary, lists, model, home))
        rounds = [[explorer.time_save(number) for explorer in explorers] for number in range(SAVES)]
    finally:
        for explorer in explorers:
            explorer.close()
    return [statistics.median(times) for times in zip(*rounds)]


def report(what: str, seconds: float, against: float, max_ratio: float) -> bool:
    ratio = seconds / against
    print(f"| {what} | {seconds * 1000:.1f} ms | {against * 1000:.1f} ms | **{ratio:.2f}** (≤ {max_ratio}) |", flush=True)
    return ratio <= max_ratio


def main() -> int:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    old, new, lists = (os.path.abspath(argument) for argument in sys.argv[1:])

    print("| Measure | Time | Against | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        runs = [(cpu_seconds([new, *WHY], home), cpu_seconds([new, *SEARCH], home)) for _ in range(RUNS)]
        why, search = (statistics.median(times) for times in zip(*runs))
        passes = [report("The CPU of `why`, against that of `search --json`", why, search, MAX_CPU_RATIO)]
        for model in MODELS:
            before, now = median_saves([old, new], Path(lists), model, home)
            passes.append(report(f"A save for `{model}`, against the old build", now, before, MAX_SAVE_RATIO))

    megabytes = os.path.getsize(new) / 1e6
    print(f"\nThe binary has {megabytes:.1f} MB (≤ {MAX_MEGABYTES}).")
    return 0 if all(passes) and megabytes <= MAX_MEGABYTES else 1


if __name__ == "__main__":
    sys.exit(main())
