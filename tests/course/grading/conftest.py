"""A course in a scratch folder, marked by the session's launcher so that each run is quick."""

import pytest
from sqlalchemy import Engine, event

from shiftlearn.course.sandbox import confinement, processes
from tests.course.grading.term_helpers import Course


@pytest.fixture
def on_connect():
    """Runs a function on every connection that is made to a gradebook."""
    listeners = []

    def listen(function):
        listeners.append(lambda connection, _: function(connection))
        event.listen(Engine, "connect", listeners[-1])

    yield listen
    for listener in listeners:
        event.remove(Engine, "connect", listener)


@pytest.fixture
def shared_launcher(tiny_launcher, confined, on_connect, monkeypatch):
    """Spare each run its own fork server, its trial of confinement, and its waits for the disk."""

    def launcher(wanted, limits):
        monkeypatch.setattr(tiny_launcher, "limits", limits)
        return real(wanted, limits) if wanted != confined else Borrowed(tiny_launcher)

    real = processes.Launcher
    monkeypatch.setattr(processes, "Launcher", launcher)
    monkeypatch.setattr(confinement, "can_confine", lambda: confined)
    monkeypatch.delenv("SHIFTLEARN_SEED", raising=False)
    on_connect(lambda connection: connection.execute("PRAGMA synchronous = OFF"))


class Borrowed:
    """A launcher that stays open when its user closes it."""

    def __init__(self, launcher):
        self.launcher = launcher

    def __getattr__(self, name):
        return (lambda: None) if name == "close" else getattr(self.launcher, name)


@pytest.fixture
def course(tmp_path, tiny, confined, shared_launcher):
    return Course(tmp_path, tiny.path, confined)


@pytest.fixture
def term(course):
    """The course with a second assignment, ``two``."""
    course.add_second_week()
    return course
