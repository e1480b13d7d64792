"""The review's side of retraining. The work is done by `trainer`, so the review never waits for torch."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kbs.errors import AnnotatorError

# -P keeps files in the current folder from standing in for modules.
COMMAND = (sys.executable, "-P", "-m", f"{__package__}.trainer")


@dataclass(frozen=True)
class Retrained:
    run: int
    changed: int
    doubted: int
    refusal: str = ""  # why it was not activated
    warnings: Sequence[str] = ()


Stored = Callable[[Retrained | None], Awaitable[None]]
"""Told of new predictions: with no outcome, only of the dialogs that come next."""


@dataclass
class Retraining:
    """The state of the latest retraining."""

    running: bool = False
    stage: str = ""
    done: float = 0.0
    rewards: list[float] = field(default_factory=list)
    _requests: asyncio.Queue[Sequence[str]] = field(default_factory=asyncio.Queue)

    def ask(self, first: Sequence[str]) -> None:
        """Asked for during a retraining, another follows it, so that nothing taught is left out."""
        if not self.running:
            self._start()
        self._requests.put_nowait(first)

    def _start(self) -> None:
        self.running, self.stage, self.done, self.rewards = True, "starting", 0.0, []

    async def serve(self, project: Path, progressed: Callable[[], object], stored: Stored) -> None:
        """Run the trainer until it fails. Cancelling stops it, and leaves the active run as it was."""
        process = await asyncio.create_subprocess_exec(
            *COMMAND,
            project,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            limit=2**24,
        )
        asking = asyncio.create_task(self._pass_on(process))
        try:
            last = await self._follow(process, progressed, stored)
            status = await process.wait()
            if self.running:
                cause = last if status > 0 and last else "The training process was stopped."
                raise AnnotatorError(f"{cause} Decisions and the last run are as they were.")
        finally:
            self.running = False
            asking.cancel()
            if process.stdin:
                process.stdin.close()
            if process.returncode is None:
                process.kill()
            await process.wait()

    async def _pass_on(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin
        while True:
            process.stdin.write(f"{json.dumps(await self._requests.get())}\n".encode())

    async def _follow(
        self, process: asyncio.subprocess.Process, progressed: Callable[[], object], stored: Stored
    ) -> str:
        """Returns the last line that was no report."""
        assert process.stdout
        last = ""
        async for line in process.stdout:
            if not line.startswith(b'{"event"'):
                last = line.decode(errors="replace").strip() or last
                continue
            report = json.loads(line)
            match report.pop("event"):
                case "started":
                    self._start()
                case "step":
                    self.stage, self.done = report["stage"], report["done"]
                    self.rewards += [report["reward"]] * (report["reward"] is not None)
                case "ahead":
                    await stored(None)
                case "done":
                    self.running = False
                    await stored(Retrained(**report))
            progressed()
        return last
