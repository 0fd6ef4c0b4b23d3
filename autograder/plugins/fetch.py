"""`nbgrader fetch_assignment` that brings a copy fetched earlier up to the latest release."""

from pathlib import Path

from nbgrader.exchange.default import ExchangeFetchAssignment

from autograder.classroom.update import BACKUPS, update_notebooks
from voicekit import InputError


class UpdatingFetch(ExchangeFetchAssignment):
    def init_dest(self) -> None:
        self.replace_missing_files = True
        super().init_dest()

    def do_copy(self, src: str, dest: str) -> None:
        if Path(dest).is_dir():
            try:
                outcomes = update_notebooks(Path(src), Path(dest))
            except InputError as error:
                self.fail(str(error))
            for name, outcome in outcomes.items():
                self.log.info("%s: %s", name, outcome)
            if "updated" in outcomes.values():
                self.log.info("Reopen the notebooks. The old ones are in %s", Path(dest, BACKUPS))
        super().do_copy(src, dest)
