"""Keep a run's workers: hand them out, watch them, and end them."""

import itertools
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from shiftlearn.course.sandbox.rules import Rules
from shiftlearn.course.sandbox.starting import ForkServer, Spawner
from shiftlearn.course.sandbox.supervision import TICK, Worker

FIRST_USER = 50_000  # far above the ids of real accounts, and below the 65,536 of a container


@dataclass(frozen=True)
class Limits:
    """The processor time of one cell, and the memory that a notebook may add to its libraries'."""

    seconds: float = 20
    megabytes: int = 2048


class Launcher:
    """Starts workers: by forking one that has its imports done, or afresh where that is unsafe.

    The workers' libraries begin to load at once, so make a launcher before any slow import. With
    ``own_users``, which needs root, each confined worker runs as a user of its own.
    """

    def __init__(
        self,
        confined: bool,
        limits: Limits,
        fork: bool = sys.platform == "linux",
        own_users: bool = False,
    ) -> None:
        self.confined, self.limits = confined, limits
        self.users = itertools.count(FIRST_USER) if own_users else itertools.repeat(None)
        self.may_have_children = own_users or not confined
        self.lock, self.closed = threading.Lock(), threading.Event()
        self.running: set[Worker] = set()
        self.idle: list[tuple[Any, Worker]] = []  # examiners, each with what it was set up for
        self.starter = ForkServer() if fork else Spawner()
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while not self.closed.wait(TICK):
            for worker in list(self.running):
                worker.look()

    def close(self) -> None:
        """End every worker."""
        with self.lock:
            self.closed.set()
            for worker in list(self.running):
                worker.kill(self.may_have_children)
            while self.idle:
                self._end(self.idle.pop()[1])
            self.starter.close()

    @contextmanager
    def student(self, imports: list[str], rules: Rules) -> Iterator[Worker]:
        """A fresh process for a student's code. Leaving the block ends it."""
        worker = self._start(imports, rules)
        try:
            yield worker
        finally:
            self._end(worker)

    @contextmanager
    def examiner(self, imports: list[str]) -> Iterator[Worker]:
        """A process for tests. It is used again, unless the block is left by an exception."""
        with self.lock:
            purpose, worker = self.idle.pop() if self.idle else (None, None)
        if worker and (purpose != (imports, self.limits) or worker.stopped):
            self._end(worker)
            worker = None
        worker = worker or self._start(imports, rules=None)
        try:
            yield worker
        except BaseException:
            self._end(worker)
            raise
        self.idle.append(((imports, self.limits), worker))

    def _start(self, imports: list[str], rules: Rules | None) -> Worker:
        with self.lock:
            if self.closed.is_set():
                raise OSError("grading was stopped")
            self.running.add(worker := self.starter.start(imports))
            megabytes = self.limits.megabytes
            confined = {"megabytes": megabytes, "user": next(self.users)} if self.confined else None
        try:
            worker.set_up({"imports": imports, "rules": rules, "confined": confined}, megabytes)
        except BaseException:
            self._end(worker)
            raise
        return worker

    def _end(self, worker: Worker) -> None:
        self.running.discard(worker)
        worker.close(self.may_have_children)
