"""Checks run on trusted code in this process, which is quick enough for many variants."""

from functools import cache
from types import SimpleNamespace

from autograder.checks import Mistake, Outcome
from autograder.testing import solution


def changed(lab_name, old, new):
    """The masters' answers with one thing replaced."""
    assert old in solution(lab_name)
    return solution(lab_name).replace(old, new)


class Unboxed:
    hidden = False

    def __init__(self, code, seed=1):
        self.names, self._seed, self.once = {}, seed, cache(lambda function: function(self))
        exec(code, self.names)

    def outcome(self, lab, check_id):
        try:
            return next(check for check in lab.checks if check.id == check_id).run(self)
        except Mistake as mistake:
            return Outcome(0, mistake.message, mistake.kind, mistake.chart)

    def seed(self, label):
        return self._seed

    def renew_time(self):
        """There is no limit to renew."""

    def create(self, name, *args):
        made = self.names[name](*args)
        return SimpleNamespace(call=lambda method, *args: _plain(getattr(made, method)(*args)))


def _plain(result):
    return list(result) if isinstance(result, tuple) else result
