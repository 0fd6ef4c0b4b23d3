"""`nbgrader collect` that follows no link, and that one odd submission doesn't stop."""

import shutil
from datetime import datetime
from pathlib import Path
from typing import Any

from nbgrader.exchange import ExchangeError
from nbgrader.exchange.default import ExchangeCollect

_UNSAFE_IN_A_NAME = set('<>"\\')  # Formgrader puts ids into its pages as they are


class CarefulCollect(ExchangeCollect):
    def _path_to_record(self, path: str) -> dict[str, Any]:
        try:
            record = super()._path_to_record(path)
            name = record["username"]
            if _is_plain(name) and _is_real(Path(path)) and Path(path).is_dir():
                return record
        except (ValueError, OverflowError, ExchangeError):
            pass
        self.log.warning("Skipping %r: nbgrader submit did not make it", path)
        return {"username": None, "filename": None, "timestamp": datetime.min}

    def copy_files(self) -> None:
        records = [record for record in self.src_records if record["username"]]  # type: ignore[has-type]
        for self.src_records in [[record] for record in records] or [[]]:
            try:
                super().copy_files()
            except OSError as error:
                self.log.error("Could not collect %r: %s", self.src_records[0]["username"], error)

    def do_copy(self, src: str, dest: str, log: Any = None) -> None:
        """A link would be followed with the instructor's rights: to the secret, for one."""

        def unwanted(folder: str, names: list[str]) -> set[str]:
            ignored = shutil.ignore_patterns(*self.coursedir.ignore)(folder, names)
            return ignored | {name for name in names if not _is_real(Path(folder, name))}

        shutil.copytree(src, dest, symlinks=True, ignore=unwanted, copy_function=_copy)
        stamp = Path(dest, "timestamp.txt")
        if not stamp.is_dir():
            stamp.unlink(missing_ok=True)
            stamp.write_text(Path(src).name.rsplit("+", 3)[2])


def _copy(source: str, destination: str) -> None:
    shutil.copyfile(source, destination, follow_symlinks=False)


def _is_real(path: Path) -> bool:
    return not path.is_symlink() and (path.is_file() or path.is_dir())


def _is_plain(name: str) -> bool:
    return name.isprintable() and name.strip(".") != "" and not set(name) & _UNSAFE_IN_A_NAME
