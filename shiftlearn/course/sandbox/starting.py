"""The two ways to start a worker: fork one whose imports are done, or spawn Python afresh."""

import json
import os
import signal
import socket
import subprocess
import sys

import psutil

from shiftlearn.course.sandbox.supervision import Worker

COMMAND = [sys.executable, "-P", "-X", "utf8", "-m", "shiftlearn.course.sandbox.worker"]
INHERITED = ["PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "APPDATA"]
INHERITED += ["LD_LIBRARY_PATH", "PYTHONPATH"]
SETTINGS = {"MPLBACKEND": "agg", "PYTHONHASHSEED": "0", "JOBLIB_MULTIPROCESSING": "0"} | {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")
}


class ForkServer:
    """A process that imports the libraries once, and forks workers that need not."""

    def __init__(self) -> None:
        self.control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self.process = subprocess.Popen(
                [*COMMAND, str(theirs.fileno())],
                env=_environment(),
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def start(self, imports: list[str]) -> Worker:
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        message = json.dumps(imports).encode()
        socket.send_fds(self.control, [message], [their_requests, their_replies])
        os.close(their_requests)
        os.close(their_replies)
        if not (pid := self.control.recv(32)):
            raise OSError("the process that starts workers has ended")
        return Worker(psutil.Process(int(pid)), open(requests, "wb"), open(replies, "rb"))

    def close(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.control.close()


class Spawner:
    """Starts Python afresh for each worker, where forking is unsafe: on macOS and Windows."""

    def __init__(self) -> None:
        self.spare = [_spawn(), _spawn()]  # for a student's code and for the tests, side by side

    def start(self, imports: list[str]) -> Worker:
        return self.spare.pop() if self.spare else _spawn()

    def close(self) -> None:
        for worker in self.spare:
            worker.close(with_children=True)


def _spawn() -> Worker:
    pipe = subprocess.PIPE
    process = psutil.Popen(COMMAND, env=_environment(), stdin=pipe, stdout=pipe)
    return Worker(process, process.stdin, process.stdout)


def _environment() -> dict[str, str]:
    return {name: os.environ[name] for name in INHERITED if name in os.environ} | SETTINGS
