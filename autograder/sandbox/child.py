"""One child process: started confined, asked one thing at a time, and watched while it works."""

import os
import pickle
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import psutil

from autograder.sandbox.backends import Backend, View
from autograder.sandbox.inside import wire
from autograder.sandbox.launch import launch
from autograder.sandbox.limits import Limits
from autograder.sandbox.meter import Meter, OverLimit

_KILLED = (-9, 128 + 9)  # by SIGKILL, directly or as bubblewrap reports it
_FIRST_WAIT, _LONGEST_WAIT = 0.005, 0.05
_LAST_WORD_SECONDS = 0.5


class SandboxError(RuntimeError):
    """The child could not start, or the machine let it down. This is never the learner's fault."""


class Child:
    """`ask` returns the child's reply: a "value", or a "failure" with its kind."""

    def __init__(self, backend: Backend, view: View, limits: Limits) -> None:
        self._process, settings = launch(backend, view)
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin.fileno(), self._process.stdout.fileno()
        self._limits, self._received = limits, bytearray()
        self._python = psutil.Process(self._process.pid)
        self.meter: Meter | None = None
        try:
            self._exchange({**settings, "limits": asdict(limits)})
        except (OSError, EOFError) as error:
            complaint = self._process.communicate()[1].decode(errors="replace").strip()
            raise SandboxError(complaint.rpartition("\n")[2] or "it ended at once") from error
        if sys.platform != "win32":
            os.set_blocking(self._requests, False)
        self._python = [self._python, *self._python.children(recursive=True)][-1]
        self.meter = Meter(self._python, view.scratch, limits)

    @property
    def running(self) -> bool:
        return self._process.returncode is None

    def ask(self, request: tuple[Any, ...], seconds: float) -> dict[str, Any]:
        assert self.meter
        try:
            self.meter.start_call(seconds)
            return self._exchange(request)
        except OverLimit as error:
            reply = {**self._last_word(), "failure": str(error)}
        except (OSError, EOFError, psutil.Error):
            reply = {"failure": "crash"}
            if self._was_killed():
                self.close()
                raise SandboxError("it was killed from outside; is memory short?") from None
        except BaseException:
            self.close()
            raise
        self.close()
        return reply

    def close(self) -> None:
        with suppress(psutil.Error):
            self._python.kill()
        with self._process:
            self._process.kill()

    def _was_killed(self) -> bool:
        """The sandbox lets no code do this to itself."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_LAST_WORD_SECONDS)
        return self._process.returncode in _KILLED

    def _exchange(self, request: object) -> dict[str, Any]:
        unsent = memoryview(wire.frame(pickle.dumps(request, pickle.HIGHEST_PROTOCOL)))
        while unsent:
            try:
                unsent = unsent[os.write(self._requests, unsent) :]
            except BlockingIOError:
                self._wait_for(self._requests)
        return self._receive()

    def _receive(self) -> dict[str, Any]:
        (size,) = wire.HEADER.unpack(self._read(wire.HEADER.size))
        if size > self._limits.reply_bytes:
            raise OverLimit("result limit")
        try:
            return dict(wire.decode(self._read(size)))
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            raise EOFError from error

    def _read(self, size: int) -> bytes:
        while len(self._received) < size:
            self._wait_for(self._replies)
            if not (more := os.read(self._replies, 2**16)):
                raise EOFError
            self._received += more
        wanted = bytes(self._received[:size])
        del self._received[:size]
        return wanted

    def _wait_for(self, pipe: int) -> None:
        wait = _FIRST_WAIT
        while not self._is_ready(pipe, wait):
            # Asked again afterwards: a child that has just replied is asleep for a good reason.
            if self.meter and self.meter.is_asleep() and not self._is_ready(pipe, 0):
                self.meter.slept += wait
            if self.meter:
                self.meter.enforce()
            wait = min(2 * wait, _LONGEST_WAIT)
        if self.meter:
            self.meter.enforce()

    def _is_ready(self, pipe: int, seconds: float) -> bool:
        if sys.platform == "win32":
            import _winapi
            import msvcrt

            deadline = time.monotonic() + seconds
            while not (waiting := _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))[0]):
                if time.monotonic() >= deadline:
                    break
                time.sleep(0)  # a real sleep lasts longer than most replies take
            return bool(waiting)
        poll = select.poll()
        poll.register(pipe, select.POLLOUT if pipe == self._requests else select.POLLIN)
        return bool(poll.poll(seconds * 1000))

    def _last_word(self) -> dict[str, Any]:
        """Which line the child is on, if it will say."""
        assert self.meter
        if sys.platform != "win32" and not self._received:
            with suppress(OverLimit, OSError, EOFError, psutil.Error):
                self._python.send_signal(signal.SIGUSR1)
                self.meter.start_call(_LAST_WORD_SECONDS, last_word=True)
                return self._receive()
        return {}
