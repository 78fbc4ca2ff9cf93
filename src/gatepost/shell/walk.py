"""Follows a script the way bash would run it, down every branch, and without running anything."""

import re
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from gatepost.shell import limits
from gatepost.shell.assignments import DECLARING, check_subscripts, note_assignment
from gatepost.shell.call import Call, Trace
from gatepost.shell.expand import Expander
from gatepost.shell.limits import Unreadable
from gatepost.shell.programs import builtins, dispatch
from gatepost.shell.syntax import tree
from gatepost.shell.syntax.parse import parse
from gatepost.shell.syntax.tree import Node
from gatepost.shell.uses import Place, Unread
from gatepost.shell.value import (
    HOLE,
    NOTHING,
    UNKNOWN,
    ShellState,
    Value,
    derived,
    either,
    joined,
    merged,
)
from gatepost.shell.variables import TRAPS

_UNROLLED = 24
_STDOUT = ("", "1")
_DESCRIPTOR = re.compile(r"\d*-?")


class WalkOutcome(Struct, frozen=True):
    """The states that the shell can be in after success and after failure, and what was printed."""

    passed: list[ShellState]
    failed: list[ShellState]
    output: Value = NOTHING

    @property
    def states(self) -> list[ShellState]:
        return _few(self.passed + self.failed)


def _few(states: Iterable[ShellState]) -> list[ShellState]:
    distinct: list[ShellState] = []
    for state in states:
        if state not in distinct:
            distinct.append(state)
    return distinct if len(distinct) <= limits.STATES else [merged(distinct)]


def _perhaps(output: Value) -> Value:
    return replace(output.saying(HOLE), among=output.among) if output.text else output


class Walker:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.exposing: Call | None = None  # the last command to print a secret
        # for each open loop or function, where `break` or `return` leaves it
        self.visited: list[list[ShellState]] = []

    def follow(self, text: str, state: ShellState) -> None:
        output, _ = self.script(text, state, None)
        if self.exposing:
            self.exposing.exposes(output, "printing")

    def script(self, text: str, state: ShellState, stdin: Value | None) -> tuple[Value, ShellState]:
        try:
            outcome = self._leavable(parse(text), [state], stdin)
        except Unreadable as unreadable:
            self.trace.uses.append(Unread(text, Place(state.cwd, state.script)))
            if not state.script or self.trace.steps > limits.STEPS:
                raise
            Call(self, replace(state, depth=0), state.script).unknown(str(unreadable))
            return UNKNOWN, state
        return outcome.output, merged(outcome.states or [state])

    def dispatch(self, call: Call) -> Value:
        return dispatch.run(call)

    def _each(self, node: Node, states: list[ShellState], stdin: Value | None) -> WalkOutcome:
        if len(states) == 1:
            return self._run(node, states[0], stdin)
        outcomes = [self._run(node, state, stdin) for state in states]
        passed = (it for one in outcomes for it in one.passed)
        failed = (it for one in outcomes for it in one.failed)
        return WalkOutcome(_few(passed), _few(failed), either([it.output for it in outcomes]))

    def _run(self, node: Node, state: ShellState, stdin: Value | None) -> WalkOutcome:
        match node:
            case tree.Command():
                return self._command(node, state, stdin)
            case tree.Sequence():
                return self._sequence(node.items, state, stdin)
            case tree.Chain():
                return self._chain(node, state, stdin)
            case tree.Pipeline() | tree.Subshell():
                for stage in node.stages if isinstance(node, tree.Pipeline) else (node.body,):
                    stdin = self._run(stage, state, stdin).output
                return WalkOutcome([state], [state], stdin or NOTHING)
            case tree.Negation():
                outcome = self._run(node.body, state, stdin)
                return WalkOutcome(outcome.states, outcome.states, outcome.output)
            case tree.Branches():
                return self._branches(node, state, stdin)
            case tree.ForEach() | tree.Loop():
                return self._loop(node, state, stdin)
            case tree.Function():
                return WalkOutcome(
                    [replace(state, functions={**state.functions, node.name: node.body})], []
                )
            case tree.Redirected():
                call = Call(self, state, node.text, stdin)
                targets = self._open(call, node.redirects, self._expander(state, stdin))
                outcome = self._run(node.body, state, call.stdin)
                return WalkOutcome(
                    outcome.passed,
                    _few([*outcome.failed, state]),
                    _close(call, targets, outcome.output),
                )

    def _sequence(
        self, items: Iterable[Node], state: ShellState, stdin: Value | None
    ) -> WalkOutcome:
        outcome = WalkOutcome([state], [])
        outputs = []
        states = [state]
        ended = False
        for item in items:
            outcome = self._each(item, states, stdin)
            outputs.append(outcome.output)
            ended = ended or not outcome.states
            states = outcome.states or states  # what follows an `exit` is looked at all the same
        return (
            WalkOutcome([], [], joined(outputs))
            if ended
            else replace(outcome, output=joined(outputs))
        )

    def _chain(self, chain: tree.Chain, state: ShellState, stdin: Value | None) -> WalkOutcome:
        so_far = self._run(chain.first, state, stdin)
        passed = so_far.passed
        failed = so_far.failed
        outputs = [so_far.output]
        for operator, node in chain.rest:
            entering, skipping = (passed, failed) if operator == "&&" else (failed, passed)
            outcome = self._each(node, entering or skipping or [state], stdin)
            outputs.append(_perhaps(outcome.output) if skipping else outcome.output)
            if entering and operator == "&&":
                passed = outcome.passed
                failed = _few(failed + outcome.failed)
            elif entering:
                passed = _few(passed + outcome.passed)
                failed = outcome.failed
        return WalkOutcome(passed, failed, joined(outputs))

    def _branches(self, node: tree.Branches, state: ShellState, stdin: Value | None) -> WalkOutcome:
        condition = self._run(node.condition, state, stdin)
        states = condition.states or [state]
        outputs = [condition.output]
        for body in node.bodies:
            # A case can fall through, and an `elif` runs its condition first, so each body may follow the others.
            outcome = self._each(body, states, stdin)
            states = _few(states + outcome.states)
            outputs.append(_perhaps(outcome.output))
        return WalkOutcome(states, states, joined(outputs))

    def _leavable(self, body: Node, states: list[ShellState], stdin: Value | None) -> WalkOutcome:
        self.visited.append([])
        try:
            outcome = self._each(body, states, stdin)
        finally:
            left = self.visited.pop()
        states = _few(outcome.states + left)
        return WalkOutcome(states, states, _perhaps(outcome.output) if left else outcome.output)

    def _loop(
        self, node: tree.ForEach | tree.Loop, state: ShellState, stdin: Value | None
    ) -> WalkOutcome:
        values: list[Value] = []
        if isinstance(node, tree.ForEach):
            values = self._expander(state, stdin).words(node.words) or [UNKNOWN]
            check_subscripts(values)
        if len(values) > _UNROLLED and all(it.text.isdigit() for it in values):
            values = [UNKNOWN]
        states = [state]
        outputs = []
        for value in values or [UNKNOWN]:
            if isinstance(node, tree.ForEach):
                states = _few(it.setting(node.variable, value) for it in states)
            while True:
                outcome = self._leavable(node.body, states, stdin)
                outputs.append(_perhaps(outcome.output))
                # An unknown number of turns is followed until another would teach nothing new.
                after = (
                    (outcome.states or states) if value.exact else [merged(states + outcome.states)]
                )
                states, settled = after, value.exact or after == states
                if settled:
                    break
        return WalkOutcome(states, states, joined(outputs))

    def _expander(self, state: ShellState, stdin: Value | None) -> Expander:
        return Expander(
            state, self.trace.disk, lambda body, now: self._run(body, now, stdin).output
        )

    def _command(
        self, command: tree.Command, state: ShellState, stdin: Value | None
    ) -> WalkOutcome:
        expander = self._expander(state, stdin)
        argv = expander.words(command.words)
        state = expander.state
        assigned = {}
        for assignment in command.assignments:
            assigned[assignment.name] = values = _assigned(assignment, expander)
            expander.state = expander.state.setting(assignment.name, *values)
        call = Call(self, expander.state, command.text, stdin)
        call.argv = argv
        for name, values in assigned.items():
            note_assignment(call, name, joined(values, " "))
        exports = bool(argv) and (argv[0].text == "export" or argv[0].text not in DECLARING)
        call.state = expander.state.exporting(*assigned) if exports else expander.state
        targets = self._open(call, command.redirects, self._expander(state, stdin))
        name = argv[0].text if argv else ""
        if name in state.functions:
            return self._function(call, state.functions[name], targets)
        if argv:
            output = dispatch.run(call)
        else:
            output = (
                (call.stdin or NOTHING)
                if any(it.operator == "<" for it in command.redirects)
                else NOTHING
            )
        if output.secret:
            self.exposing = call
        return self._after(call, state, assigned, _close(call, targets, output))

    def _after(
        self, call: Call, before: ShellState, assigned: Iterable[str], output: Value
    ) -> WalkOutcome:
        if call.argv and call.name not in builtins.STATEFUL:
            return WalkOutcome([before], [before], output)
        after = replace(call.state, depth=before.depth)
        if call.argv and call.name not in DECLARING:
            kept = {name: value for name, value in after.variables.items() if name not in assigned}
            after = replace(
                after, variables=kept | {k: v for k, v in before.variables.items() if k in assigned}
            )
        if call.name in ("break", "continue", "return"):
            for left in self.visited:
                left.append(after)
        for trap in after.variables.get(TRAPS, ()):
            # A trap sees the variables as they are when it fires.
            changed = (
                name for name, it in after.variables.items() if it != before.variables.get(name)
            )
            if after.cwd != before.cwd or any(name in trap.text for name in changed):
                call.script(trap, call.inner_state().setting(TRAPS))
        if call.name == "exit":
            return WalkOutcome([], [], output)
        if call.name in builtins.MOVING:
            return WalkOutcome([after], [] if call.certain else [before], output)
        return WalkOutcome([after], [after], output)

    def _function(
        self, call: Call, body: Node, targets: list[tuple[tree.Redirect, Value]]
    ) -> WalkOutcome:
        dispatch.describe(call)
        outcome = self._leavable(body, [call.inner_state().setting("@", *call.args)], call.stdin)
        outer = call.state
        arguments = outer.variables.get("@", (UNKNOWN,))
        # What the function set may have been local to it, so either value may hold afterwards.
        returned = [
            replace(it.setting("@", *arguments), parent=outer.parent, depth=outer.depth)
            for it in outcome.states
        ]
        states = _few(
            [*returned, *(replace(it, variables=outer.variables) for it in returned)]
        ) or [outer]
        return WalkOutcome(states, states, _close(call, targets, outcome.output))

    def _open(
        self, call: Call, redirects: Iterable[tree.Redirect], expander: Expander
    ) -> list[tuple[tree.Redirect, Value]]:
        """Takes in what the command reads, and gives the places that it writes to."""
        targets = []
        for redirect in redirects:
            if redirect.operator in ("<<", "<<<"):
                text = expander.one(redirect.target.pieces)
                given = [
                    replace(text, authored=True)
                    if redirect.operator == "<<"
                    else joined([text, Value("\n")])
                ]
            elif redirect.operator == "<":
                given = [call.read(it) for it in expander.words([redirect.target])]
            else:
                targets += [(redirect, it) for it in expander.words([redirect.target])]
                continue
            if given:
                call.stdin = (
                    given[-1]
                    if redirect.descriptor in ("", "0")
                    else derived([*given, call.stdin or NOTHING])
                )
        return targets


def _close(call: Call, targets: list[tuple[tree.Redirect, Value]], output: Value) -> Value:
    """Records the redirected writes, and gives what is left for the next in the pipeline."""
    left = output
    for redirect, target in targets:
        takes_stdout = redirect.descriptor in _STDOUT and redirect.operator != "<&"
        if not (redirect.operator.endswith("&") and _DESCRIPTOR.fullmatch(target.text)):
            call.write(
                target, output if takes_stdout else UNKNOWN, append=redirect.operator.endswith(">>")
            )
        elif takes_stdout:
            call.exposes(output, "printing")
        if takes_stdout:
            left = (
                _perhaps(output)
                if target.text.startswith(("/dev/std", "/dev/fd", "1"))
                else NOTHING
            )
    return left


def _assigned(assignment: tree.Assignment, expander: Expander) -> tuple[Value, ...]:
    if assignment.array:
        values = expander.words(assignment.words)
    else:
        values = [expander.one(word.pieces) for word in assignment.words] or [NOTHING]
    if not assignment.partial:
        return tuple(values)
    before = expander.state.variables.get(assignment.name, (UNKNOWN,))
    check_subscripts(values)
    return (*before, *values) if assignment.array else (derived([*before, *values]),)
