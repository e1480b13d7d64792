"""Timing a job, keeping its result, and printing a table."""

import hashlib
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).parents[1]
ANNOTATOR = Path(sys.executable).with_name("annotator")
SAMPLED_EVERY = 1.0  # seconds

Figures = dict[str, float]


def default_work() -> Path:
    """A folder named after the product's code, so that no result outlives the code that gave it."""
    digest = hashlib.sha256()
    for package in ("annotator", "engine", "kbs", "examples"):
        for path in sorted((ROOT / package).rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(path.read_bytes())
    return ROOT / "benchmarks" / "work" / digest.hexdigest()[:10]


def kept(path: Path, compute: Callable[[], Figures]) -> Figures:
    """The figures stored at `path`, computed first if they are not there yet."""
    if not path.exists():
        print(f"measuring {path.parent.name}/{path.stem}", file=sys.stderr, flush=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_text(json.dumps(compute()))
        path.with_suffix(".part").replace(path)
    figures: Figures = json.loads(path.read_text())
    return figures


def run(
    *command: object, folder: Path = ROOT, output: Path = Path(os.devnull), kill_after: float = math.inf
) -> Figures:
    """A process's time and peak memory: its own, and on Linux `shared`, with that of its children."""
    with tempfile.TemporaryFile("w+") as errors, output.open("w") as printed:
        start, shared = time.perf_counter(), [0.0]
        process = subprocess.Popen(list(map(str, command)), stdout=printed, stderr=errors, cwd=folder)
        ended, killed = threading.Event(), threading.Event()

        def watch() -> None:
            while not ended.wait(SAMPLED_EVERY):
                with suppress(OSError):  # a process may end at any moment
                    shared.append(_megabytes(process.pid))
                if time.perf_counter() - start > kill_after:
                    killed.set()
                    process.kill()

        threading.Thread(target=watch, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        ended.set()
        if status and not killed.is_set():
            errors.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read()[-4000:]}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return {
        "seconds": seconds,
        "cpu": usage.ru_utime + usage.ru_stime,
        "megabytes": peak,
        "shared": max(shared),
    }


def _megabytes(pid: int) -> float:
    """Of a process and those under it. A page that several share counts once."""
    [own] = re.findall(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE) or [0]
    children = (
        child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
    )
    return int(own) * 1024 / 1e6 + sum(_megabytes(int(child)) for child in children)


def timed(job: Callable[[], object]) -> Figures:
    start, cpu = time.perf_counter(), time.process_time()
    job()
    return {"seconds": time.perf_counter() - start, "cpu": time.process_time() - cpu}


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, with floats to three places."""
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    sys.stdout.flush()
