"""`voicecourse start`."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import click

from autograder.paths import NOTEBOOKS
from voicekit.models import store


@click.command("start")
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False), default="turn-taking")
@click.option("--open/--no-open", "launch", default=None, help="Open JupyterLab [in a terminal].")
def command(folder: Path, launch: bool | None) -> None:
    """Copy the lessons to FOLDER and open the first. Files that are there are never changed."""
    lessons = sorted(path.relative_to(NOTEBOOKS) for path in NOTEBOOKS.glob("*/*.ipynb"))
    new = [lesson for lesson in lessons if not (folder / lesson).exists()]
    for lesson in new:
        (folder / lesson).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(NOTEBOOKS / lesson, folder / lesson)
    click.echo(f"{folder}: added {len(new)} lessons and kept {len(lessons) - len(new)} of yours.")
    for model in store.EVERY_MODEL:
        store.fetch(model)
    if not (sys.stdout.isatty() if launch is None else launch):
        click.echo(f"Open them with: voicecourse start --open {shlex.quote(str(folder))}")
        return
    first = f"--LabApp.default_url=/lab/tree/{lessons[0].as_posix()}"
    # A container often has no other account, and Jupyter refuses root unless told.
    jupyter = [sys.executable, "-m", "jupyterlab", "--allow-root", first]
    # `voicecourse` must be found in JupyterLab's terminals, where a login shell would reset PATH.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    if sys.platform != "win32":
        terminal = {"shell_command": [os.environ.get("SHELL", "sh")]}
        jupyter.append(f"--ServerApp.terminado_settings={json.dumps(terminal)}")
    server = subprocess.Popen(jupyter, cwd=folder, env={**os.environ, "PATH": path})
    while server.returncode is None:
        try:
            server.wait()
        except KeyboardInterrupt:  # JupyterLab gets it too, and asks whether to stop
            continue
    sys.exit(server.returncode)
