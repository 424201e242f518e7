"""Runs on dask.distributed: at a scheduler's address, or in Slurm or PBS jobs started for the study.

Dask only carries orders. Its workers hand them to processes of our own, and claims see to it that a task which Dask
repeats is paid for once.
"""

import logging
import math
import threading
import time
import uuid
from collections import defaultdict
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

lazy from distributed import KilledWorker

from turbostudy.errors import InputError, StudyStopped
from turbostudy.studies.evaluators.base import Evaluator
from turbostudy.studies.executors.base import Order
from turbostudy.studies.executors.job_queue import start_jobs
from turbostudy.studies.executors.slot import Slot, pack
from turbostudy.studies.outcome import Record
from turbostudy.studies.sections.cluster import ClusterSection

_CONNECT_SECONDS, _SILENT_SECONDS = 10, 30
_IDLE_SECONDS = 5  # after which a Dask worker lets go of a process, in case the study has died

# On a Dask worker, by study:
_idle: defaultdict[str, list[tuple[Slot, threading.Timer]]] = defaultdict(list)
_working: defaultdict[str, set[Slot]] = defaultdict(set)
_lock = threading.Lock()


def _make(study: str, folder: Path, evaluator: bytes, order: Order) -> list[Record]:
    with _lock:
        if _idle[study]:
            slot, timer = _idle[study].pop()
            timer.cancel()
        else:
            slot = Slot(folder, evaluator)
        _working[study].add(slot)
    try:
        return slot.make(order)
    finally:
        timer = threading.Timer(_IDLE_SECONDS, _release, (study, slot))
        timer.daemon = True
        with _lock:
            _working[study].discard(slot)
            _idle[study].append((slot, timer))
        timer.start()


def _release(study: str, only: Slot | None = None, *, interrupt: bool = False) -> None:
    with _lock:
        leaving = [slot for slot, _ in _idle[study] if only in (None, slot)]
        _idle[study] = [pair for pair in _idle[study] if pair[0] not in leaving]
        leaving += _working[study] if interrupt else ()
    for slot in leaving:
        slot.close(interrupt=interrupt)


class DaskExecutor:
    """`most` caps the runs at once; else there is one for each thread of the cluster's workers."""

    def __init__(self, evaluator: Evaluator, folder: Path, where: str | ClusterSection, most: int | None) -> None:
        self._folder, self._evaluator, self._most = folder, pack(evaluator), most
        self._study = uuid.uuid4().hex
        self._orders: dict[Any, Order] = {}
        self._ended: SimpleQueue[Any] = SimpleQueue()
        self._threads, self._counted = 0, -1.0
        self._answers: list[str] = []
        self._wanted = 0 if isinstance(where, str) else where.jobs
        self._patience = time.monotonic() + _SILENT_SECONDS
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                "running on a cluster needs Dask: in turbostudy's folder, pip install '.[cluster]'"
            ) from None
        with ExitStack() as stack:
            self._jobs = (
                None if isinstance(where, str) else stack.enter_context(start_jobs(where, folder, self._answers))
            )
            try:
                self._client = Client(self._jobs or where, timeout=_CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise InputError(
                    f"--scheduler {where}: no Dask scheduler answers there ({error}); give the address that it "
                    "printed, as in tcp://HOST:8786"
                ) from None
            stack.callback(self._client.close)
            self._resources = stack.pop_all()

    @property
    def slots(self) -> int:
        """Workers come and go. With none, one order waits for the first."""
        if time.monotonic() - self._counted > 0.5:
            try:
                self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
            except OSError, AttributeError:  # a closed client has no scheduler
                raise _scheduler_lost() from None
        return max(min(self._threads, self._most or self._threads), 1)

    def submit(self, order: Order) -> None:
        # Wrapped, so that Dask does not take texts in the order for keys of its own.
        call = _Call(self._study, self._folder, self._evaluator, order)
        future = self._client.submit(call, key=f"run-{order.tasks[0].run}-{uuid.uuid4().hex}", pure=False)
        self._orders[future] = order
        future.add_done_callback(self._ended.put)

    def collect(self, timeout: float | None) -> list[tuple[Order, list[Record]]]:

        try:
            future = self._ended.get(timeout=min(1.0, 1.0 if timeout is None else timeout))
        except Empty:
            if not self._threads and self._answers and all(self._answers[-self._wanted :]):
                raise InputError(f"cluster: the queue did not take a job: {self._answers[-1]}") from None
            if not self._threads and time.monotonic() > self._patience:
                self._patience = math.inf
                where = "at the scheduler" if self._jobs is None else f"yet; if jobs have run, see {self._folder}/jobs"
                logging.getLogger("turbostudy").warning("Waiting: there is no Dask worker %s.", where)
            return []
        try:
            records = future.result()
        except KilledWorker:
            records = []  # the claim will tell what became of the run
        except CancelledError:
            raise _scheduler_lost() from None
        except ImportError as error:
            raise StudyStopped(f"the Dask workers need this version of turbostudy installed ({error})") from None
        order = self._orders.pop(future)
        future.cancel()  # before its claim goes: Dask repeats a task whose result it has lost
        return [(order, records)]

    def close(self, *, interrupt: bool) -> None:
        with self._resources, suppress(OSError, AttributeError):
            self._client.cancel(list(self._orders))
            self._client.run(_release, self._study, interrupt=interrupt, on_error="ignore")


class _Call:
    def __init__(self, *arguments: Any) -> None:
        self._arguments = arguments

    def __call__(self) -> list[Record]:
        return _make(*self._arguments)


def _scheduler_lost() -> StudyStopped:
    return StudyStopped("the Dask scheduler is gone. Start it again and give the same command; finished runs are kept")
