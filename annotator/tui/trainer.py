"""The process that retrains beside a review. It stays, so that large tables are indexed only once.

Each line that it reads asks for a retraining, and lists the dialogs to label first. It reports as JSON lines.
"""

import json
import os
import sys
import threading
from contextlib import suppress
from dataclasses import asdict
from queue import SimpleQueue

from annotator.api.project import Project
from annotator.learning.labelling import SKETCHED, THE_REST
from annotator.text.wording import refusal_text
from annotator.tui.retraining import Retrained
from engine.model import Step, prepare
from kbs.errors import AnnotatorError

NICENESS = 19


class _Superseded(Exception):
    """There are newer decisions to learn from, so this retraining is not worth finishing."""


def _report(event: str, **parts: object) -> None:
    print(json.dumps({"event": event, **parts}), flush=True)


def _listen(requests: SimpleQueue[list[str]]) -> None:
    # Not `sys.stdin`, whose lock a worker would inherit if it were forked during a read.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as lines:
        for line in lines:
            requests.put(json.loads(line))
    os._exit(0)  # the review has gone


def _retrain(project: Project, first: list[str], requests: SimpleQueue[list[str]]) -> Retrained:
    ahead = False

    def progress(step: Step) -> None:
        nonlocal ahead
        if step.stage in (SKETCHED, THE_REST) and not ahead:
            ahead = True
            _report("ahead")
        if ahead and not requests.empty():
            raise _Superseded
        reward = step.figures.get("reward")
        _report("step", stage=step.stage, done=step.done, reward=None if reward is None else float(reward))

    _report("started")
    trained = project.train(warm=True, progress=progress, first=first)
    run, compared = trained.run.id, trained.comparison
    refusal = refusal_text(run, compared) if compared and compared.worse else ""
    return Retrained(run, trained.changed or 0, trained.doubted, refusal, trained.warnings)


def main(path: str) -> None:
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    project, requests = Project(path), SimpleQueue[list[str]]()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    with suppress(AnnotatorError):  # only a head start: a retraining reports any fault
        project.runs.model()
        prepare()
    while True:
        first = requests.get()
        while not requests.empty():
            first = requests.get()
        try:
            _report("done", **asdict(_retrain(project, first, requests)))
        except _Superseded:
            continue
        except AnnotatorError as error:
            sys.exit(" ".join(str(error).split()))


if __name__ == "__main__":
    main(sys.argv[1])
