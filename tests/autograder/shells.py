"""A real IPython shell in this process, and the notebook that JupyterLab would save of it."""

import json
import signal
import sys
from contextlib import contextmanager

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config


class Session:
    def __init__(self, shell):
        self.shell, self.cells = shell, []

    def run(self, source):
        result = self.shell.run_cell(source, store_history=True)
        outputs = [{"output_type": "stream", "name": "stdout", "text": "."}]
        if error := result.error_in_exec:
            lines = self.shell.InteractiveTB.structured_traceback(
                type(error), error, error.__traceback__
            )
            outputs = [{"output_type": "error", "ename": type(error).__name__, "traceback": lines}]
        self.cells.append(cell(source, result.execution_count, outputs=outputs))
        return result

    def __call__(self, source):
        (result := self.run(source)).raise_error()
        return result.result


@contextmanager
def session():
    main, path = sys.modules["__main__"], list(sys.path)
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.showtraceback = shell.showsyntaxerror = lambda *args, **kwargs: None
    shell.InteractiveTB.set_mode("Context")
    shell.InteractiveTB.tb_offset = 1  # as a kernel leaves out its own frame
    # As a kernel does: a background job starts with interrupts ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield Session(shell)
    finally:
        signal.signal(signal.SIGINT, handler)
        InteractiveShell.clear_instance()
        sys.modules["__main__"], sys.path[:] = main, path


def cell(source, count=None, **more):
    return {"cell_type": "code", "source": source, "execution_count": count, **more}


def notebook(cells):
    return json.dumps({"cells": cells}).encode()
