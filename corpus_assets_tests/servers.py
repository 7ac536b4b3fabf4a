"""Processes that a test starts, on loopback, and always ends."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def eventually(condition, what, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.2)
    return value


@contextmanager
def running(*arguments, cwd, **environment):
    """`python -m` with these arguments, logging to a file in `cwd`."""
    settings = os.environ | {"PATH": f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"}  # noqa: PTH120
    with (cwd / "servers.log").open("a") as log:
        command = [sys.executable, "-m", *map(str, arguments)]
        process = subprocess.Popen(command, cwd=cwd, env=settings | environment, stdout=log, stderr=log)
    try:
        yield process
    finally:
        family = []
        with suppress(psutil.NoSuchProcess):
            family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
        process.send_signal(signal.SIGTERM)
        for survivor in psutil.wait_procs(family, timeout=8)[1]:
            with suppress(psutil.NoSuchProcess):
                survivor.kill()
        process.wait()
