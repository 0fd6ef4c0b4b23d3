"""Makes .venv, or brings it up to date: `python scripts/make_venv.py [--folder DIR] [EXTRA ...]`.

Any Python may be the one that runs this, so it keeps to the standard library and to old syntax.
"""

import argparse
import hashlib
import platform
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CONDA = "The conda route in docs/install.md brings its own Python and needs no compiler."


def is_older_mac() -> bool:
    """The locked onnxruntime and PyAV have no wheels for these. Earlier releases do."""
    if sys.platform != "darwin":
        return False
    return platform.machine() != "arm64" or int(platform.mac_ver()[0].split(".")[0]) < 14


def check_python() -> None:
    needed = "3.11 to 3.13" if is_older_mac() else "3.11 or newer"
    if sys.version_info < (3, 11) or (is_older_mac() and sys.version_info >= (3, 14)):
        sys.exit(
            f"This machine needs Python {needed}, and {sys.executable} is"
            f" {platform.python_version()}. Try: make lab PYTHON=python3.13\n{CONDA}"
        )


def install_command(python: Path, extras: "list[str]", lock: Path) -> "list[str]":
    pins = [] if is_older_mac() else ["--constraint", str(lock)]
    project = f"{ROOT}[{','.join(extras)}]" if extras else str(ROOT)
    return [str(python), "-m", "pip", "install", "--only-binary=:all:", *pins, "-e", project]


def has_pip(python: Path) -> bool:
    asking = [str(python), "-m", "pip", "--version"]
    return python.exists() and subprocess.run(asking, capture_output=True).returncode == 0


def run(command: "list[str]") -> None:
    if subprocess.run(command).returncode:
        sys.exit(f"Set-up stopped, for the reason above. It is safe to try again.\n{CONDA}")


def make(folder: Path, extras: "list[str]", lock: Path) -> None:
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    ready, unfinished = folder / ".ready", folder / ".unfinished"
    recipe = hashlib.sha256(
        bytes(ROOT) + lock.read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    )
    wanted = {recipe.hexdigest(), *extras}
    if python.exists() and ready.exists() and wanted <= set(ready.read_text().split()):
        return
    if not has_pip(python):
        check_python()
        run([sys.executable, "-m", "venv", "--clear", str(folder)])
    # pip takes a package that it was stopped in the middle of for installed.
    again = ["--force-reinstall"] if unfinished.exists() else []
    ready.write_text("")
    unfinished.touch()
    run(install_command(python, extras, lock) + again)
    unfinished.unlink()
    run([str(python), "-c", "from voicekit.cli import main; main(['models'])"])
    ready.write_text(" ".join(sorted(wanted)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extras", nargs="*")
    parser.add_argument("--folder", type=Path, default=ROOT / ".venv")
    parser.add_argument("--lock", type=Path, default=ROOT / "requirements.lock")
    make(**vars(parser.parse_args()))
