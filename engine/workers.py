"""Work shared between processes that inherit the model, so that nothing large is copied."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import chain, islice
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from engine.progress import Progress, Step
from kbs.errors import AnnotatorError

Job = TypeVar("Job")
Done = TypeVar("Done")
FEWEST_JOBS = 4  # fewer are done sooner than the processes start
BATCH = 60  # items of a job
AHEAD = 2  # jobs for each process
MOST_BY_DEFAULT = 8  # processes, as each comes to hold its own copy of much of the model
GROWTH = 500_000  # objects, by which a worker may grow before it looks for cycles among them

_inherited: Callable[[Any], Any]


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Decoding makes millions of small tuples, which the collector would go through again and again."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def parallel_map(work: Callable[[Job], Done], jobs: Iterable[Job], workers: int | None) -> Iterator[Done]:
    """Like `map`. With no `workers`, one for each core. Only Linux forks safely; elsewhere, one."""
    remaining = iter(jobs)
    first = list(islice(remaining, FEWEST_JOBS))
    count = _count(workers)
    if count == 1 or len(first) < FEWEST_JOBS:
        yield from map(work, chain(first, remaining))
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start, (work, os.getpid()))
    waiting: deque[Future[Done]] = deque()
    try:
        for job in chain(first, remaining):
            waiting.append(pool.submit(_do, job))
            if len(waiting) > AHEAD * count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenExecutor:
        raise AnnotatorError("A worker was killed. If memory ran out, use fewer --workers.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def map_batches(
    work: Callable[[list[Job]], Iterable[Done]], items: Iterable[Job], workers: int | None
) -> Iterator[Done]:
    """One result for each item, in order. Within `work`, a batch is too little to be shared out again."""
    return chain.from_iterable(parallel_map(lambda batch: list(work(batch)), batched(items, BATCH), workers))


def batched(items: Iterable[Job], size: int) -> Iterator[list[Job]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


def run_in_child(work: Callable[[Progress], Done], progress: Progress) -> Done:
    """Do it in a process that then ends, so that all the memory it used goes back to the system.

    Once torch is loaded it is done here, as torch's threads do not survive a fork.
    """
    if not _may_fork() or "torch" in sys.modules:
        return work(progress)
    with _child(work, progress) as result:
        return result()


def alongside(work: Callable[[], Done], workers: int | None) -> AbstractContextManager[Callable[[], Done]]:
    """Start it on another core, if there is one, and give what waits for it. It must not use torch."""
    return _child(lambda _: work(), lambda step: None) if _count(workers) > 1 else nullcontext(work)


@contextmanager
def _child(work: Callable[[Progress], Done], progress: Progress) -> Iterator[Callable[[], Done]]:
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_report, args=(work, sender, os.getpid()))
    process.start()
    sender.close()

    def result() -> Done:
        try:
            while isinstance(news := receiver.recv(), Step):
                progress(news)
        except EOFError:
            raise AnnotatorError(
                "Training was killed. If memory ran out, lower `sample` in the settings."
            ) from None
        if isinstance(news, Exception):
            raise news
        done: Done = news
        return done

    try:
        yield result
    finally:
        process.kill()
        process.join()
        receiver.close()


def _count(workers: int | None) -> int:
    return (workers or min(MOST_BY_DEFAULT, len(os.sched_getaffinity(0)))) if _may_fork() else 1


def _may_fork() -> bool:
    return sys.platform == "linux" and not multiprocessing.current_process().daemon


def _report(work: Callable[[Progress], object], sender: Connection, parent: int) -> None:
    _become_child(parent)
    try:
        sender.send(work(sender.send))
    except Exception as error:
        error.add_note(traceback.format_exc())
        sender.send(error)


def _start(work: Callable[[Any], Any], parent: int) -> None:
    global _inherited
    _inherited = work
    _become_child(parent)


def _become_child(parent: int) -> None:
    """The parent gives its own id, as it may have been killed before this process could ask for it."""
    gc.freeze()  # or collecting would touch, and so copy, every page of the parent's
    gc.set_threshold(GROWTH)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl+C, and shuts the pool down
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed cannot shut its pool down."""
    while os.getppid() == parent:
        threading.Event().wait(1)
    os._exit(1)


def _do(job: object) -> Any:
    return _inherited(job)
