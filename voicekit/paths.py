"""Where the files that ship with the package are."""

from pathlib import Path


def bundled(package_file: str, name: str) -> Path:
    """A top-level folder of the repository: inside the package in a wheel, else beside it."""
    package = Path(package_file).resolve().parent
    installed = package / "bundled"
    return (installed if installed.is_dir() else package.parent) / name


FIXTURES = bundled(__file__, "fixtures")
