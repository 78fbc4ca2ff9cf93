"""Follows a script the way bash would run it, down every branch, and without running anything.

The walk carries a `ShellState`: the working directory, the variables and the functions. It cannot
know whether a command succeeds, so each node gives a `WalkOutcome`: the states that the shell may
be in after success, those after failure, and what was printed. The next node is walked once for
each state. Every simple command becomes a `Call`, and `programs.dispatch` records its effects.

Take this script in /repo, which has no folder `build`:

    out=dist; cd build; rm -r "$out" "$(cat list)"

1. `out=dist` gives one state, in which `out` is known.
2. `cd build` may fail. It gives two states: /repo/build after success, and /repo after failure.
3. `rm` is walked in both, so it deletes /repo/build/dist and /repo/dist. With `&&` in place of
   the second `;`, it would be walked only in the first.
4. `$(cat list)` is walked as a command of its own, which reads `list`. Its output is not known,
   so that word holds a `HOLE`, and deleting it is recorded as unknown.

The walk errs towards seeing too much: it follows branches that may never run, and even what
stands after an `exit`. Past `limits.STATES`, states are merged into one that knows only what they
agree on. Past any other limit, the rest is unknown.
"""

import re
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from gatepost.shell import env_files, limits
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
    """Return the distinct states, merged into one if there are too many."""
    distinct: list[ShellState] = []
    for state in states:
        if state not in distinct:
            distinct.append(state)
    return distinct if len(distinct) <= limits.STATES else [merged(distinct)]


def _perhaps(output: Value) -> Value:
    """Return what is known of output that may or may not be printed."""
    if not output.text:
        return output
    return replace(output.saying(HOLE), among=output.among)


class Walker:
    """Walks the nodes of a script, and records what they do in a `Trace`."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.exposing: Call | None = None  # the last command to print a secret
        # for each open loop or function, where `break` or `return` leaves it
        self.visited: list[list[ShellState]] = []
        self._is_in_file = False
        self._has_skipped_file = False

    def follow(self, text: str, state: ShellState) -> None:
        """Follow a whole call, whose output the agent will see."""
        output, _ = self.script(text, state, None)
        if self.exposing:
            self.exposing.exposes(output, "printing")

    def script(self, text: str, state: ShellState, stdin: Value | None) -> tuple[Value, ShellState]:
        """Follow shell text, and return its output and the state that it leaves.

        What cannot be read in a file is recorded as unknown, and the walk goes on after the file.
        """
        is_outermost_file = bool(state.script) and not self._is_in_file
        self._is_in_file |= is_outermost_file
        try:
            outcome = self._leavable(parse(text), [state], stdin)
        except Unreadable as unreadable:
            self.trace.uses.append(Unread(text, Place(state.cwd, state.script)))
            if is_outermost_file and self.trace.steps > limits.STEPS and not self._has_skipped_file:
                # One long script leaves some steps for the commands that follow it.
                self._has_skipped_file = True
                self.trace.steps = limits.STEPS - limits.STEPS_AFTER_SCRIPT
            if not state.script or self.trace.steps > limits.STEPS:
                raise
            Call(self, replace(state, depth=0), state.script).unknown(str(unreadable))
            return UNKNOWN, state
        finally:
            self._is_in_file &= not is_outermost_file
        return outcome.output, merged(outcome.states or [state])

    def dispatch(self, call: Call) -> Value:
        return dispatch.run(call)

    def _each(self, node: Node, states: list[ShellState], stdin: Value | None) -> WalkOutcome:
        """Walk a node once for each state."""
        if len(states) == 1:
            return self._run(node, states[0], stdin)
        outcomes = [self._run(node, state, stdin) for state in states]
        passed = _few(state for outcome in outcomes for state in outcome.passed)
        failed = _few(state for outcome in outcomes for state in outcome.failed)
        return WalkOutcome(passed, failed, either([outcome.output for outcome in outcomes]))

    def _run(self, node: Node, state: ShellState, stdin: Value | None) -> WalkOutcome:
        match node:
            case tree.Command():
                return self._command(node, state, stdin)
            case tree.Sequence():
                return self._sequence(node.items, state, stdin)
            case tree.Chain():
                return self._chain(node, state, stdin)
            case tree.Pipeline():
                return self._pipeline(node, state, stdin)
            case tree.Subshell():
                self.trace.detaches |= node.background
                return WalkOutcome([state], [state], self._run(node.body, state, stdin).output)
            case tree.Negation():
                outcome = self._run(node.body, state, stdin)
                return WalkOutcome(outcome.states, outcome.states, outcome.output)
            case tree.Branches():
                return self._branches(node, state, stdin)
            case tree.ForEach() | tree.Loop():
                return self._loop(node, state, stdin)
            case tree.Function():
                functions = {**state.functions, node.name: node.body}
                return WalkOutcome([replace(state, functions=functions)], [])
            case tree.Redirected():
                return self._redirected(node, state, stdin)

    def _pipeline(self, node: tree.Pipeline, state: ShellState, stdin: Value | None) -> WalkOutcome:
        """Walk the stages of a pipeline.

        Only in zsh does one, the last, change this shell's state.
        """
        start = len(self.trace.parts)
        outcome = WalkOutcome([state], [state])
        for place, stage in enumerate(node.stages):
            is_plain = all(isinstance(each, tree.Command) for each in node.stages[: place + 1])
            self.trace.pipeline_start = start if is_plain else None
            outcome = self._run(stage, state, stdin)
            stdin = outcome.output
        self.trace.pipeline_start = None
        if state.zsh and outcome.states:
            return outcome
        return WalkOutcome([state], [state], outcome.output)

    def _redirected(
        self, node: tree.Redirected, state: ShellState, stdin: Value | None
    ) -> WalkOutcome:
        call = Call(self, state, node.text, stdin)
        targets = self._open(call, node.redirects, self._expander(state, stdin))
        outcome = self._run(node.body, state, call.stdin)
        failed = _few([*outcome.failed, state])  # the redirect itself may fail
        return WalkOutcome(outcome.passed, failed, _close(call, targets, outcome.output))

    def _sequence(
        self, items: Iterable[Node], state: ShellState, stdin: Value | None
    ) -> WalkOutcome:
        outcome = WalkOutcome([state], [])
        outputs = []
        states = [state]
        has_exited = False
        for item in items:
            outcome = self._each(item, states, stdin)
            outputs.append(outcome.output)
            if outcome.states:
                states = outcome.states
            else:
                has_exited = True  # what follows an `exit` is looked at all the same
        if has_exited:
            return WalkOutcome([], [], joined(outputs))
        return replace(outcome, output=joined(outputs))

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
            # A case can fall through, and an `elif` runs its condition first, so each body may
            # follow the others.
            outcome = self._each(body, states, stdin)
            states = _few(states + outcome.states)
            outputs.append(_perhaps(outcome.output))
        return WalkOutcome(states, states, joined(outputs))

    def _leavable(self, body: Node, states: list[ShellState], stdin: Value | None) -> WalkOutcome:
        """Walk a body that `break`, `continue` or `return` may leave early."""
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
        states = [state]
        outputs = []
        for value in self._loop_values(node, state, stdin):
            if isinstance(node, tree.ForEach):
                states = _few(each.setting(node.variable, value) for each in states)
            while True:
                outcome = self._leavable(node.body, states, stdin)
                outputs.append(_perhaps(outcome.output))
                if value.exact:
                    states = outcome.states or states
                    break
                # An unknown number of turns is followed until another would teach nothing new.
                before = states
                states = [merged(states + outcome.states)]
                if states == before:
                    break
        return WalkOutcome(states, states, joined(outputs))

    def _loop_values(
        self, node: tree.ForEach | tree.Loop, state: ShellState, stdin: Value | None
    ) -> list[Value]:
        """Return a value for each turn of a loop. One that is not known stands for any number."""
        if isinstance(node, tree.Loop):
            return [UNKNOWN]
        values = self._expander(state, stdin).words(node.words)
        check_subscripts(values)
        only_counts = len(values) > _UNROLLED and all(value.text.isdigit() for value in values)
        return values if values and not only_counts else [UNKNOWN]

    def _expander(self, state: ShellState, stdin: Value | None) -> Expander:
        return Expander(
            state, self.trace.disk, lambda body, now: self._run(body, now, stdin).output
        )

    def _assigning(self, state: ShellState, stdin: Value | None) -> Expander:
        """Return an expander for words whose values go into variables, and are not shown."""

        def substitute(body: Node, now: ShellState) -> Value:
            first_part = len(self.trace.parts)
            output = self._run(body, now, stdin).output
            return env_files.into_variable(self.trace, first_part, output)

        return Expander(state, self.trace.disk, substitute)

    def _command(
        self, command: tree.Command, state: ShellState, stdin: Value | None
    ) -> WalkOutcome:
        expander = self._expander(state, stdin)
        if _loads_variables(command):
            expander = self._assigning(state, stdin)
        argv = expander.words(command.words)
        state = expander.state
        expander = self._assigning(state, stdin)
        assigned = {}
        for assignment in command.assignments:
            values = _assigned(assignment, expander)
            assigned[assignment.name] = values
            expander.state = expander.state.setting(assignment.name, *values)

        call = Call(self, expander.state, command.text, stdin)
        call.argv = argv
        for variable, values in assigned.items():
            note_assignment(call, variable, joined(values, " "))
        name = argv[0].text if argv else ""
        call.state = expander.state
        if argv and (name == "export" or name not in DECLARING):
            call.state = call.state.exporting(*assigned)

        targets = self._open(call, command.redirects, self._expander(state, stdin))
        if name in state.functions:
            return self._function(call, state.functions[name], targets)
        output = NOTHING
        if argv:
            output = dispatch.run(call)
        elif any(redirect.operator == "<" for redirect in command.redirects):
            output = call.stdin or NOTHING  # as in `$(< file)`
        if output.secret:
            self.exposing = call
        return self._after(call, state, assigned, _close(call, targets, output))

    def _after(
        self, call: Call, before: ShellState, assigned: Iterable[str], output: Value
    ) -> WalkOutcome:
        """Return the states that a simple command leaves.

        Only builtins and assignments change any.
        """
        if call.argv and call.name not in builtins.STATEFUL:
            return WalkOutcome([before], [before], output)
        after = replace(call.state, depth=before.depth)
        if call.argv and call.name not in DECLARING:
            after = _with_variables_restored(after, before, assigned)
        if call.name in ("break", "continue", "return"):
            for left in self.visited:
                left.append(after)
        _follow_traps_again(call, before, after)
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
        returned = [
            replace(state.setting("@", *arguments), parent=outer.parent, depth=outer.depth)
            for state in outcome.states
        ]
        # What the function set may have been local to it, so either value may hold afterwards.
        unchanged = [replace(state, variables=outer.variables) for state in returned]
        states = _few(returned + unchanged) or [outer]
        return WalkOutcome(states, states, _close(call, targets, outcome.output))

    def _open(
        self, call: Call, redirects: Iterable[tree.Redirect], expander: Expander
    ) -> list[tuple[tree.Redirect, Value]]:
        """Take in what a command's redirects read, and return the places that they write to."""
        targets = []
        for redirect in redirects:
            if redirect.operator == "<<":
                given = [replace(expander.one(redirect.target.pieces), authored=True)]
            elif redirect.operator == "<<<":
                given = [joined([expander.one(redirect.target.pieces), Value("\n")])]
            elif redirect.operator == "<":
                given = [call.read(file) for file in expander.words([redirect.target])]
            else:
                targets += [(redirect, file) for file in expander.words([redirect.target])]
                continue
            if given and redirect.descriptor in ("", "0"):
                call.stdin = given[-1]
            elif given:
                call.stdin = derived([*given, call.stdin or NOTHING])
        return targets


def _loads_variables(command: tree.Command) -> bool:
    """Return whether a command is `export $(...)` or `env $(...) ...`, with no other substitution."""
    sources = [word.source for word in command.words]
    if len(sources) < 2 or sources[0] not in ("export", "env"):
        return False
    return sources[1].startswith("$(") and not any(
        "$(" in text or "`" in text for text in sources[2:]
    )


def _with_variables_restored(
    after: ShellState, before: ShellState, names: Iterable[str]
) -> ShellState:
    """Undo the assignments before a command, as in `IFS=, read a b`, which last only for it."""
    variables = dict(after.variables)
    for name in names:
        variables.pop(name, None)
        if name in before.variables:
            variables[name] = before.variables[name]
    return replace(after, variables=variables)


def _follow_traps_again(call: Call, before: ShellState, after: ShellState) -> None:
    """Follow each trap that a change of state bears on: a trap sees the state in which it fires."""
    for trap in after.variables.get(TRAPS, ()):
        changed = (
            name for name, values in after.variables.items() if values != before.variables.get(name)
        )
        if after.cwd != before.cwd or any(name in trap.text for name in changed):
            call.script(trap, call.inner_state().setting(TRAPS))


def _close(call: Call, targets: list[tuple[tree.Redirect, Value]], output: Value) -> Value:
    """Record the redirected writes, and return what is left for the next in the pipeline."""
    left = output
    for redirect, target in targets:
        takes_stdout = redirect.descriptor in _STDOUT and redirect.operator != "<&"
        is_descriptor = redirect.operator.endswith("&") and _DESCRIPTOR.fullmatch(target.text)
        if not is_descriptor:
            written = output if takes_stdout else UNKNOWN
            call.write(target, written, append=redirect.operator.endswith(">>"))
        elif takes_stdout:
            call.exposes(output, "printing")
        if takes_stdout and target.text.startswith(("/dev/std", "/dev/fd", "1")):
            left = _perhaps(output)
        elif takes_stdout:
            left = NOTHING
    return left


def _assigned(assignment: tree.Assignment, expander: Expander) -> tuple[Value, ...]:
    """Return the values that a variable holds after an assignment."""
    if assignment.array:
        values = expander.words(assignment.words)
    else:
        values = [expander.one(word.pieces) for word in assignment.words] or [NOTHING]
    if not assignment.partial:
        return tuple(values)
    before = expander.state.variables.get(assignment.name, (UNKNOWN,))
    check_subscripts(values)
    return (*before, *values) if assignment.array else (derived([*before, *values]),)
