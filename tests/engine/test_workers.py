"""Sharing work between processes."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from itertools import count, islice

import pytest

from engine.workers import BATCH, FEWEST_JOBS, alongside, map_batches, parallel_map, run_in_child
from kbs.errors import AnnotatorError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has workers")

ENDLESS = """
import itertools, os, signal
from engine.workers import parallel_map
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts out ignoring it
for pid in parallel_map(lambda job: os.getpid(), itertools.count(), 2):
    print(pid, flush=True)
"""
ENDLESS_APART = """
import os, signal
from engine.progress import Step
from engine.workers import run_in_child
signal.signal(signal.SIGINT, signal.default_int_handler)
def work(report):
    report(Step(str(os.getpid()), 0))
    signal.pause()
run_in_child(work, lambda step: print(step.stage, flush=True))
"""
APART = """
import os
from engine.progress import Step
from engine.workers import run_in_child
steps = []
try:
    print(run_in_child(lambda report: report(Step("half", 0.5)) or {}, steps.append) != os.getpid())
except Exception as error:
    print(type(error).__name__, error)
print(*(step.stage for step in steps))
"""
SLOW_SECOND_WORKER = """
import os, time
forks = []
os.register_at_fork(before=lambda: forks.append(0), after_in_child=lambda: time.sleep(len(forks) - 1))
"""


def test_other_processes_do_the_work_and_its_order_is_kept():
    done = list(parallel_map(lambda job: (job * job, os.getpid()), range(40), 2))
    assert [square for square, _ in done] == [job * job for job in range(40)]
    assert os.getpid() not in {pid for _, pid in done}


@pytest.mark.parametrize(("jobs", "workers"), [(FEWEST_JOBS - 1, 2), (40, 1)])
def test_a_few_jobs_or_one_worker_start_no_process(jobs, workers):
    assert set(parallel_map(lambda job: os.getpid(), range(jobs), workers)) == {os.getpid()}


def test_jobs_are_read_only_a_little_ahead():
    jobs = count()
    assert list(islice(parallel_map(abs, jobs, 2), 5)) == [0, 1, 2, 3, 4]
    assert next(jobs) < 20


def test_a_batch_is_not_shared_out_again():
    def work(batch):
        return map_batches(lambda inner: [(item, os.getppid()) for item in inner], batch, 2)

    items = range(FEWEST_JOBS * BATCH + 1)
    assert list(map_batches(work, items, 2)) == [(item, os.getpid()) for item in items]


@pytest.mark.parametrize(("workers", "is_here"), [(1, True), (2, False)])
def test_work_alongside_takes_another_process_only_if_there_is_a_worker_for_it(workers, is_here):
    with alongside(os.getpid, workers) as result:
        assert (result() == os.getpid()) is is_here


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda job: 1 / (job - 7), range(20), 2))


def test_a_killed_worker_is_a_plain_error():
    with pytest.raises(AnnotatorError, match="fewer --workers"):
        list(parallel_map(lambda job: job == 7 and os.kill(os.getpid(), signal.SIGKILL), range(20), 2))


@pytest.mark.parametrize(
    ("work", "printed"),
    [
        ("os.getpid()", "True"),
        ("1 // 0", "ZeroDivisionError"),
        ("os.kill(os.getpid(), 9)", "AnnotatorError Training was killed."),
    ],
)
def test_work_done_apart_reports_its_progress_and_its_end(work, printed):
    done = subprocess.run([sys.executable, "-c", APART.format(work)], capture_output=True, text=True)
    ending, steps = done.stdout.splitlines()
    assert ending.startswith(printed)
    assert steps == "half"


def test_work_is_not_done_apart_once_torch_is_loaded():
    import torch  # noqa: F401

    assert run_in_child(lambda report: os.getpid(), print) == os.getpid()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize(
    "program",
    [ENDLESS, SLOW_SECOND_WORKER + ENDLESS, ENDLESS_APART],
    ids=["running", "starting", "run_in_child"],
)
def test_no_worker_outlives_its_parent(program, how):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", program], start_new_session=True, **pipes) as parent:
        try:
            assert int(parent.stdout.readline()) != parent.pid
            parent.send_signal(how)
            parent.communicate(timeout=60)  # the workers hold the pipe too, so it ends only when they do
        finally:
            with suppress(ProcessLookupError):
                os.killpg(parent.pid, signal.SIGKILL)
    assert parent.returncode == -how
