"""The program of every process that the grader starts: an examiner, or a student's session.

Given a socket, it imports the scientific libraries once and forks a copy of itself on request.
That parent never sees a notebook, so a copy inherits nobody's answers and no test. Without a
socket, it is itself the worker, and talks over its standard input and output.
"""

import gc
import json
import os
import pkgutil
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from functools import cache
from typing import IO, Any

from shiftlearn.course.sandbox import channel, confinement
from shiftlearn.course.sandbox.examiner import Examiner
from shiftlearn.course.sandbox.rules import Rules
from shiftlearn.course.sandbox.session import Session

# Every assignment imports these, so they are loaded before anyone asks.
USUAL_IMPORTS = ["matplotlib.pyplot", "shiftlearn.datasets", "shiftlearn.plots"]


@cache
def preload(name: str) -> None:
    with suppress(Exception):  # the cell that needs it will report the error
        dir(pkgutil.resolve_name(name))  # listing shiftlearn loads its parts


def serve(requests: int, replies: int) -> None:
    """Set up as the first request says, then obey the others until they end."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    for name in USUAL_IMPORTS:
        preload(name)
    if hasattr(os, "register_at_fork"):  # a child that held the pipe would hide this one's death
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, replies))
    with open(requests, "rb") as incoming, open(replies, "wb") as outgoing, suppress(EOFError):

        def reply(content: Any) -> None:
            channel.send(outgoing, channel.COMMAND, json.dumps(content, default=vars).encode())

        try:
            server = _set_up(incoming, outgoing, **json.loads(channel.receive(incoming)[1]))
        except Exception as error:
            return reply({"error": str(error)})
        reply({"pid": os.getpid()})
        while True:
            kind, body = channel.receive(incoming)
            if kind == channel.CALL:
                server.side.serve(*server.side.loads(body))
            else:
                command, arguments = json.loads(body)
                reply(getattr(server, command)(**arguments))


def _set_up(
    incoming: IO[bytes],
    outgoing: IO[bytes],
    imports: list[str],
    rules: Rules | None,
    scratch: str,
    confined: dict[str, Any] | None,
) -> Examiner | Session:
    for name in imports:
        preload(name)
    server = Session(incoming, outgoing, rules) if rules else Examiner(incoming, outgoing)
    os.chdir(scratch)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = scratch
    if confined:
        confinement.confine(scratch, **confined)
    return server


def fork_on_request(control: socket.socket) -> None:
    """Import the names in each request, and fork a server on the pipes that come with it."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel reaps the copies
    gc.disable()  # imports make many objects and little garbage
    for name in [*USUAL_IMPORTS, "landlock"]:
        preload(name)
    with suppress(Exception):  # done once here, or else by each copy, which reports any error
        confinement.readable()
        confinement.system_call_filter()
    while (request := socket.recv_fds(control, 2**16, 2))[0]:
        names, pipes = json.loads(request[0]), request[1]
        for name in names:
            preload(name)
        gc.freeze()  # or the copy's collector would touch, and so duplicate, every page
        if not (pid := os.fork()):
            try:
                control.close()
                gc.enable()
                serve(pipes[0], pipes[1])
            finally:
                os._exit(0)
        for pipe in pipes:
            os.close(pipe)
        control.send(str(pid).encode())


if __name__ == "__main__":
    if sys.argv[1:]:  # the number of a socket
        try:
            fork_on_request(socket.socket(fileno=int(sys.argv[1])))
        finally:
            os.killpg(0, signal.SIGKILL)  # however the grader ended, its workers end with it
    else:
        serve(os.dup(0), os.dup(1))
