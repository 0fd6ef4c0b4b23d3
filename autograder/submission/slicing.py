"""Picks out of a notebook's history all that could affect an answer, and nothing else."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from autograder.submission import names
from autograder.submission.effects import Reader
from autograder.submission.history import Ran, Step
from autograder.submission.library import COMMON, PROVIDED, Cost
from autograder.submission.memory import Effects
from autograder.submission.statements import Statement
from autograder.submission.things import Kind, Thing, Value, reachable

BUILT_IN = frozenset({*dir(builtins), "display", "get_ipython"})
_WHERE_FILES_ARE_FOUND = ("sys.path", "site.addsitedir", "os.chdir")


@dataclass
class Slice:
    steps: list[Step]
    free: set[str]  # names that it reads, and that the notebook hadn't bound
    binds: dict[str, list[Step]]
    tolerated: set[Step]  # an error in these stops only their own cell
    packages: dict[str, Step]  # those that graders may lack, and where each is imported
    kernel_only: list[Step]  # from a step that an answer uses, to one that can't run outside
    left_out: list[Step]  # they might affect it, but only try it out or can't run outside
    overwrites: list[Step]  # left out: after the answer, they gave its names to a lesson's data


@dataclass
class _Needs:
    required: set[int] = field(default_factory=set)
    # Steps that are left out if they have any of this cost.
    optional: dict[int, Cost] = field(default_factory=dict)
    # For each name, the steps that may give it its value. The first that can run is required.
    choices: list[list[int]] = field(default_factory=list)
    free: set[str] = field(default_factory=set)


class Trace:
    """One history, read once. `answers` are the names whose calls are only trials."""

    def __init__(
        self,
        history: Sequence[Step],
        answers: Collection[str],
        find_helper: Callable[[str], Sequence[ast.stmt] | None],
    ) -> None:
        self.history, self._answers, self._find_helper = history, answers, find_helper
        self._reader, self._followed = Reader(find_helper), 0
        self._steps: list[Step] = []
        self._effects: list[Effects] = []
        self._bindings: dict[str, list[tuple[int, Value]]] = defaultdict(list)
        self._needs: dict[int, _Needs] = {}

    def continued(self, history: Sequence[Step]) -> "Trace":
        """The trace of another history. If that only adds to this one, no step is read twice."""
        if history[: len(self.history)] != self.history:
            return Trace(history, self._answers, self._find_helper)
        self.history = history
        vars(self).pop("binders", None)
        return self

    @cached_property
    def binders(self) -> dict[str, list[Step]]:
        found = defaultdict(list)
        for step in self.history:
            for name in step.statement.binds:
                found[name].append(step)
        return dict(found)

    def definition(self, name: str) -> Step | None:
        """The last `def` or `class` of that name, or else the last step that binds it."""
        steps = self.binders.get(name, [])
        if steps and isinstance(steps[-1].statement.node, ast.Delete):
            return None
        written = [it for it in steps if it.statement.is_definition and not it.statement.is_stub]
        return (written or steps)[-1] if steps else None

    def slice(self, wanted: Collection[str], overwrites: tuple[int, ...] = ()) -> Slice:
        for step in self.history[self._followed :]:
            self._follow(step, {step.run})
        self._followed = len(self.history)
        end = len(self._steps)
        needs, found = {end: self._needs_of(end, set(wanted), set(), overwrites)}, self._needs
        pending = [end]
        while pending:
            own = needs[pending.pop()]
            for index in (own.required | own.optional.keys()) - needs.keys():
                effects = self._effects[index]
                needs[index] = found[index] = found.get(index) or self._needs_of(
                    index, effects.reads, effects.uses
                )
                pending.append(index)
        costs: dict[int, Cost] = {}
        for index in sorted(needs):
            for choice in needs[index].choices:
                needs[index].required.add(min(choice, key=lambda i: Cost.KERNEL_ONLY in costs[i]))
            costs[index] = self._effects[index].cost if index < end else Cost.NONE
            for required in needs[index].required:
                costs[index] |= costs[required]
        kept = {end}
        for index in sorted(needs, reverse=True):
            if index in kept:
                own = needs[index]
                kept |= own.required | {i for i in own.optional if not costs[i] & own.optional[i]}
        chain = [end]
        while leads := [i for i in needs[chain[-1]].required if Cost.KERNEL_ONLY in costs[i]]:
            chain.append(max(leads))
        if chain[1:] and chain[1] not in overwrites and self._overwrites(chain[1], wanted):
            return self.slice(wanted, (*overwrites, chain[1]))
        free = set().union(*(needs[index].free for index in kept))
        left_out = {i for index in kept for i in needs[index].optional} - kept
        steps, kernel_only, dropped, overwriting = (
            [self._steps[index] for index in indexes if index != end]
            for indexes in (sorted(kept), chain, sorted(left_out), overwrites)
        )
        binds, tolerated, packages = self._survey(sorted(kept - {end}))
        tolerated -= set(kernel_only)
        return Slice(steps, free, binds, tolerated, packages, kernel_only, dropped, overwriting)

    def _overwrites(self, index: int, answers: Collection[str]) -> bool:
        """Whether it only binds again, in a later cell, a name that an answer already had."""
        step, earlier = self._steps[index], self._steps[:index]
        return _always_binds(step.statement) and (
            any(self._bindings[name][0][0] < index for name in self._effects[index].binds)
            and any(
                it in earlier and it.run != step.run for it in map(self.definition, answers) if it
            )
        )

    def _survey(self, kept: list[int]) -> tuple[dict[str, list[Step]], set[Step], dict[str, Step]]:
        binds: dict[str, list[Step]] = defaultdict(list)
        doubtful, unsure, packages = set[str](), set[Step](), dict[str, Step]()
        last = {name: index for index in kept for name in self._effects[index].binds}
        precautions = set[Step]()
        for index in kept:
            step, effects = self._steps[index], self._effects[index]
            revises = bool(binds.keys() & effects.binds.keys())
            own = step.statement
            # If it failed, a later step may have mended it, and a loop has done some of its work.
            may_fail = any(last[name] > index for name in effects.binds) or (
                step.ran is Ran.PARTLY and not _always_binds(own)
            )
            if not self._is_sure(index) and (revises or may_fail or self._alters_earlier(index)):
                doubtful.add(step.run)
            # What is kept only in case it matters, as `%cd` is, may need the learner's machine.
            if effects.may_alter and not (effects.alters or effects.binds):
                precautions.add(step)
            # An answer is worth trying even if something above it in its cell fails here.
            is_first = not revises and (own.is_definition or own.is_import) and _cannot_fail(own)
            if step.ran in (Ran.PARTLY, Ran.UNKNOWN) and not is_first:
                unsure.add(step)
            for name in effects.binds:
                binds[name].append(step)
            if not isinstance(step.statement.node, ast.Try):
                packages |= dict.fromkeys(effects.packages, step)
        return dict(binds), {it for it in unsure if it.run in doubtful} | precautions, packages

    def _follow(self, step: Step, waiting: set[str]) -> None:
        """A cell that was run again keeps only its last count: it is also put where it's needed."""
        statement, variables = step.statement, self._reader.variables
        while True:
            effects = self._reader.read(statement.node) if statement.node else Effects()
            lacking = effects.reads - variables.keys() - BUILT_IN - statement.binds
            earlier = next(self._providers(step, lacking, waiting), None)
            if earlier is None:
                break
            waiting.add(earlier.run)
            for each in [it for it in self.history if it.run == earlier.run]:
                ran = Ran.NO if step.ran is Ran.NO else each.ran
                self._follow(replace(each, run=f"earlier {each.run}", ran=ran), waiting)
        if statement.node is None:
            effects.binds = {name: set() for name in statement.binds}
        self._steps.append(step)
        self._effects.append(effects)
        index = len(self._steps) - 1
        for name, value in effects.binds.items():
            was_spare = all(self._steps[i].ran is Ran.NO for i, _ in self._bindings[name][-1:])
            is_new = self._replaces(index, name) or (was_spare and self._is_plain(index, name))
            self._bindings[name].append((index, value))
            variables[name] = value if is_new else value | variables.get(name, set())

    def _providers(self, user: Step, lacking: set[str], waiting: set[str]) -> Iterator[Step]:
        for name in sorted(lacking):
            steps = [it for it in self.binders.get(name, []) if it is not user and it.position]
            above = [it for it in steps if it.position < user.position]
            if user.ran in (Ran.YES, Ran.NO) or user.statement.is_definition:
                above = above or steps
            yield from (step for step in above if step.run not in waiting)

    def _is_sure(self, index: int) -> bool:
        """Whether it is known to have run to its end."""
        if self._steps[index].ran is not Ran.UNKNOWN:
            return self._steps[index].ran is not Ran.PARTLY
        return all(_cannot_fail(self._steps[i].statement) for i in [index, *self._before(index)])

    def _before(self, index: int) -> Iterator[int]:
        """The earlier steps of its cell."""
        run = self._steps[index].run
        return (i for i in range(index) if self._steps[i].run == run)

    def _replaces(self, index: int, name: str) -> bool:
        statement = self._steps[index].statement
        return name in statement.binds and _always_binds(statement) and self._is_sure(index)

    def _revises(self, index: int) -> bool:
        """Whether it changes what an earlier step made."""
        binds = self._effects[index].binds
        again = any(self._bindings[name][0][0] < index for name in binds)
        return again or self._alters_earlier(index)

    def _alters_earlier(self, index: int) -> bool:
        effects = self._effects[index]
        return (
            not _always_binds(self._steps[index].statement)
            and bool(effects.alters or effects.may_alter)
        ) or not effects.binds

    def _needs_of(
        self, index: int, reads: set[str], uses: Value, ignored: Collection[int] = ()
    ) -> _Needs:
        needs, seen, done = _Needs(), Value(), set[str]()
        is_end = index == len(self._steps)
        mentions = "" if is_end else self._steps[index].statement.source
        if is_end:
            needs.required |= {i for i, it in enumerate(self._steps) if it.statement.is_future}
            depth = self._reader.imported("sys.setrecursionlimit")  # it bears on any answer
            setting = (i for i, it in enumerate(self._effects) if depth in it.uses)
            needs.optional |= {i: self._too_costly(i, in_doubt=True) for i in setting}
        elif self._effects[index].imports_own or Cost.READS_FILES in self._effects[index].cost:
            uses = uses | set(map(self._reader.imported, _WHERE_FILES_ARE_FOUND))
        pending, values = set(reads), set(uses)
        while pending or values:
            for name in pending:
                values |= self._need_binding(needs, name, index, ignored)
            done |= pending
            functions = [it for it in reachable(values, seen) if it.code and _is_in_notebook(it)]
            pending = {name for it in functions if it.code for name in names.globals_used(it.code)}
            mentions += " ".join(_attributes(it.code) for it in functions)
            pending, values = pending - done, set()
        if not is_end:  # a function that a later step puts in a list is no need of this one's
            needs.free -= {name for name in done - reads if self._bindings.get(name)}
        if "random" in mentions or any("random" in thing.origin for thing in seen):
            seen |= {self._reader.imported(f"{it}.seed") for it in ("random", "numpy.random")}
        for earlier in range(index):
            self._need_change(needs, earlier, index, seen, done)
        if not is_end and self._steps[index].ran is Ran.UNKNOWN and self._revises(index):
            for earlier in self._before(index):  # an error there would have stopped it
                if not _cannot_fail(self._steps[earlier].statement):
                    needs.optional.setdefault(earlier, Cost.SLOW | Cost.KERNEL_ONLY)
        return needs

    def _need_binding(self, needs: _Needs, name: str, user: int, ignored: Collection[int]) -> Value:
        chain, values, first = list[int](), Value(), -1
        for index, value in self._bindings.get(name, [])[::-1]:
            if index in ignored and index != self._bindings[name][0][0]:
                continue
            if index >= user or (name in BUILT_IN and self._never_ran(index, user)):
                continue
            if chain and self._steps[index].ran is Ran.NO and self._is_plain(chain[-1], name):
                break
            chain.append(index)
            values |= value
            if self._replaces(index, name):
                first = index
                break
        chain = [index for index in chain if not self._failed_to_bind(index, name)] or chain[:1]
        main = next((index for index in chain if self._is_plain(index, name)), None)
        if chain:
            needs.choices.append(chain if main is None else chain[chain.index(main) :: -1])
        for index in chain:
            is_replaced = main is not None and index < main
            needs.optional[index] = self._too_costly(index, in_doubt=is_replaced)
        for index in range(first + 1, user):
            if self._effects[index].binds_anything and not (chain and self._never_ran(index, user)):
                is_only_hope = not chain and name not in BUILT_IN
                needs.optional[index] = self._too_costly(index, in_doubt=not is_only_hope)
        if not chain:
            needs.free.add(name)
        return values if chain else {*self._reader.unbound(name)}

    def _need_change(
        self, needs: _Needs, index: int, user: int, things: Value, read: set[str]
    ) -> None:
        effects, step = self._effects[index], self._steps[index]
        if not (altered := (effects.alters | effects.may_alter) & things):
            return
        imported = {thing.origin for thing in altered if thing.kind is Kind.IMPORTED}
        if step.ran is Ran.NO and imported and "sys.path" not in imported:
            return
        surely = bool(effects.alters & things)
        is_direct = surely and _changed_by_name(step.statement) in read
        if is_direct and step.ran is not Ran.PARTLY and not self._is_set_again(index, user):
            needs.required.add(index)
        else:
            needs.optional[index] = self._too_costly(index, in_doubt=not surely)

    def _is_set_again(self, index: int, user: int) -> bool:
        """As when a cell with `TABLE["a"] = ...` is mended and run again."""
        target = _target(self._steps[index].statement)
        later = [_target(it.statement) for it in self._steps[index + 1 :]]
        only_stores = user < len(self._steps) and _target(self._steps[user].statement)
        return bool(target) and target in (later if only_stores else later[: user - index - 1])

    def _too_costly(self, index: int, in_doubt: bool) -> Cost:
        is_trial = not self._effects[index].reads.isdisjoint(self._answers)
        return Cost.KERNEL_ONLY | (
            Cost.SLOW | Cost.READS_FILES if in_doubt or is_trial else Cost.NONE
        )

    def _is_plain(self, index: int, name: str) -> bool:
        step = self._steps[index]
        ran = step.ran is not Ran.PARTLY
        return ran and name in step.statement.binds and _always_binds(step.statement)

    def _failed_to_bind(self, index: int, name: str) -> bool:
        step = self._steps[index]
        return step.statement.node is None or (
            step.ran is Ran.PARTLY
            and name in step.statement.binds
            and (_always_binds(step.statement) or step.statement.is_import)
        )

    def _never_ran(self, index: int, user: int) -> bool:
        others = self._steps[user : user + 1] or self._steps[-1:]
        return self._steps[index].ran is Ran.NO and others[0].ran is not Ran.NO


def _is_in_notebook(thing: Thing) -> bool:
    """Not in a helper file, whose globals are its own."""
    return thing.outer is None or (not thing.outer.origin and _is_in_notebook(thing.outer))


@lru_cache(4096)
def _attributes(code: ast.AST) -> str:
    return " ".join(node.attr for node in ast.walk(code) if isinstance(node, ast.Attribute))


def _always_binds(statement: Statement) -> bool:
    match statement.node:
        case ast.Import([alias]):  # `import scipy.signal` adds to `import scipy`
            return bool(alias.asname)
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.ImportFrom() | ast.Delete():
            return True
    return statement.is_definition


@lru_cache(4096)
def _cannot_fail(statement: Statement) -> bool:
    match statement.node:
        case ast.Pass() | ast.ImportFrom("__future__") | None:
            return True
        case ast.Import([ast.alias(module)]) | ast.ImportFrom(str(module)):
            package = module.partition(".")[0]
            names_a_part = "." in module or isinstance(statement.node, ast.ImportFrom)
            return package in {"voicekit", *COMMON} or (package in PROVIDED and not names_a_part)
        case ast.FunctionDef() | ast.ClassDef() as node:
            reads = (it for _, it in names.global_nodes(node, False) if names.is_read(it))
            body = names.own_nodes(node) if isinstance(node, ast.ClassDef) else ()
            evaluated = [*body, *(it for part in names.heading_of(node) for it in ast.walk(part))]
            calculates = any(isinstance(it, ast.Call | ast.Div) for it in evaluated)
            return not calculates and all(names.name_of(it) in BUILT_IN for it in reads)
        case ast.Assign([ast.Name()], value) | ast.Expr(value):
            with suppress(ValueError, TypeError, RecursionError, MemoryError):
                ast.literal_eval(value)
                return True
    return False


@lru_cache(4096)
def _target(statement: Statement) -> str:
    """`TABLE["a"]`, for `TABLE["a"] = 1`. Nothing, if the value is made from `TABLE`."""
    match statement.node:
        case ast.Assign([ast.Subscript() | ast.Attribute() as target], value):
            if _changed_by_name(statement) not in names.globals_used(value):
                return ast.unparse(target)
    return ""


def _changed_by_name(statement: Statement) -> str:
    """`TABLE`, for `TABLE["a"][0] = 1` or `TABLE.update(...)`."""
    match statement.node:
        case (
            ast.Assign([target])
            | ast.AugAssign(target)
            | ast.Expr(ast.Call(ast.Attribute() as target))
        ):
            while isinstance(target, ast.Attribute | ast.Subscript):
                target = target.value
                if isinstance(target, ast.Name):
                    return target.id
    return ""
