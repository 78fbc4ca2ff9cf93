"""From the grammar's tree to ours.

Each step is audited, since the grammar misreads some scripts without an error.
"""

import re
from collections.abc import Callable, Iterable
from itertools import count, pairwise

from msgspec.structs import replace
from tree_sitter import Node as Found

from gatepost.shell import limits
from gatepost.shell.limits import Unreadable
from gatepost.shell.syntax import tree
from gatepost.shell.syntax.heredocs import MARK, MARKED, Heredoc
from gatepost.shell.syntax.tree import Assignment, Command, Literal, Node, Redirect, Word
from gatepost.shell.syntax.words import Scanner, as_text

_SPACE = re.compile(r"(?:[ \t\n]|\\\n)*")
_BLANK = re.compile(r"(?:[ \t]|\\\n)*")
_ASSIGNED = re.compile(r"([A-Za-z_]\w*)(\[[\w\"'$ .-]*\])?(\+?)=", re.ASCII)
# A `!` after `>` is zsh's way to force the write. Bash would write to a file named `!`.
_REDIRECT = re.compile(r"(\d*)(<<<|&>>|&>|>>|>\||[<>]&|<|>)(?:(?<=[>&])!)?")
_REDIRECTS = ("file_redirect", "herestring_redirect")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_SIMPLE = ("command", "declaration_command", "unset_command", "variable_assignments")
_TRIES = 16  # of the `)` that may end a substitution in a heredoc


class Reader:
    """Turns the grammar's tree into ours, and checks that no text is left out."""

    def __init__(
        self, root: Found, source: str, heredocs: list[Heredoc], parse: Callable[[str], Node]
    ) -> None:
        self.root = root
        self.source = source
        self.heredocs = heredocs
        self.parse = parse
        self.scanner = Scanner(source, self._substitution, self._backticks)

    def program(self) -> Node:
        self._gap(0, self.root.start_byte, _SPACE)
        self._gap(self.root.end_byte, len(self.source), _SPACE)
        return self._sequence(self._children(self.root))

    def _gap(self, start: int, end: int, allowed: re.Pattern[str]) -> None:
        if start < end and not allowed.fullmatch(self.source, start, end):
            raise Unreadable("text that the parser skipped")

    def _children(self, node: Found, between: re.Pattern[str] = _SPACE) -> list[Found]:
        children = node.children
        position = node.start_byte
        for child in children:
            self._gap(position, child.start_byte, between)
            position = child.end_byte
            if child.type == "comment":
                before = self.source[max(child.start_byte - 64, 0) : child.start_byte].replace(
                    "\\\n", ""
                )[-2:]
                if before and (before[-1] not in " \t\n;&|(" or before[0] == "\\"):
                    raise Unreadable("a `#` that may not start a comment")
        self._gap(position, node.end_byte, _SPACE)
        return [child for child in children if child.type != "comment"]

    def _text(self, start: int, end: int) -> str:
        text = self.source[start:end]
        if self.heredocs:
            text = MARKED.sub(lambda mark: self.heredocs[int(mark[1])].opener, text)
        return as_text(text)

    def _sequence(self, nodes: list[Found]) -> Node:
        for first, second in pairwise(nodes):
            between = self.source[first.end_byte : second.start_byte].replace("\\\n", "")
            if first.is_named and second.is_named and "\n" not in between:
                raise Unreadable("two commands with nothing between them")
        items: list[Node] = []
        for node in nodes:
            if node.is_named:
                items.append(self._statement(node))
            elif node.type == "&" and items:
                items[-1] = tree.Subshell(items[-1], background=True)
        return items[0] if len(items) == 1 else tree.Sequence(tuple(items))

    def _statement(self, node: Found) -> Node:
        # The grammar hangs a redirect on all that comes before it, so operators are regrouped from
        # a flat list.
        links: list[tuple[str, list[Node]]] = [("", [])]
        negated = set()
        for item in self._flatten(node):
            if item in ("&&", "||"):
                links.append((str(item), []))
            elif item == "!":
                negated.add(len(links) - 1)
            elif not isinstance(item, str):
                links[-1][1].append(item)
        chain = []
        for place, (operator, stages) in enumerate(links):
            link = stages[0] if len(stages) == 1 else tree.Pipeline(tuple(stages))
            chain.append((operator, tree.Negation(link) if place in negated else link))
        return chain[0][1] if len(chain) == 1 else tree.Chain(chain[0][1], tuple(chain[1:]))

    def _flatten(self, node: Found) -> list[Node | str]:
        flat: list[Node | str] = []
        pending: list[Found | list[Found]] = [node]
        while pending:
            item = pending.pop()
            if isinstance(item, list):
                last = flat.pop()
                assert not isinstance(last, str)
                flat.append(self._redirected(last, item))
            elif item.type in ("list", "pipeline", "negated_command"):
                pending += reversed(self._children(item))
            elif item.type == "redirected_statement" and item.children[0].type not in _REDIRECTS:
                body, *redirects = self._children(item, _BLANK)
                pending += [redirects, body]
            else:
                flat.append(self._unit(item) if item.is_named else item.type)
        return flat

    def _redirected(self, body: Node, nodes: list[Found]) -> Node:
        more = self._command(nodes)
        if isinstance(body, Command):
            start = nodes[0].start_byte
            if self.source[start].isdigit() and self.source[start - 1] not in " \t":
                raise Unreadable("a number that may belong to the word before it")
            text = f"{body.text} {more.text}"
            return replace(
                body,
                text=text,
                words=body.words + more.words,
                redirects=body.redirects + more.redirects,
            )
        if more.words:
            raise Unreadable("words after a redirect")
        return tree.Redirected(body, more.redirects, more.text)

    def _unit(self, node: Found) -> Node:
        kind = node.type
        if kind in _SIMPLE or kind == "redirected_statement":
            children = self._children(node, _BLANK)
            if (
                children[-1].type == "subshell"
                and self._text(node.start_byte, children[-1].start_byte) == "time "
            ):
                return self._unit(children[-1])
            return self._command(children)
        if kind == "variable_assignment" or kind in _REDIRECTS:
            return self._command([node])
        if kind == "test_command" or self.source.startswith("((", node.start_byte):
            return self._test(node.start_byte, node.end_byte)
        return self._compound(kind, self._children(node))

    def _compound(self, kind: str, children: list[Found]) -> Node:
        match kind:
            case "subshell":
                return tree.Subshell(self._sequence(children))
            case "compound_statement" | "do_group" | "else_clause":
                return self._sequence(children)
            case "if_statement" | "elif_clause":
                then = [child.type for child in children].index("then")
                clauses = [
                    child for child in children if child.type in ("elif_clause", "else_clause")
                ]
                body = self._sequence([child for child in children[then:] if child not in clauses])
                return tree.Branches(
                    self._sequence(children[:then]), (body, *map(self._unit, clauses))
                )
            case "while_statement":
                return tree.Loop(
                    tree.Sequence((self._sequence(children[:-1]), self._unit(children[-1])))
                )
            case "c_style_for_statement":
                close = next(child for child in children if child.type == "))")
                head = self._test(children[1].start_byte, close.end_byte)
                return tree.Loop(tree.Sequence((head, self._unit(children[-1]))))
            case "for_statement":
                values = self._words(child for child in children[2:-1] if child.is_named)
                every = Word((tree.ParameterExpansion("@", True),), '"$@"')
                name = self._text(*children[1].byte_range)
                return tree.ForEach(name, tuple(values) or (every,), self._unit(children[-1]))
            case "case_statement":
                subject = Command("case", (_word("[["), *self._words(children[1:2])))
                return tree.Branches(
                    subject,
                    tuple(self._case(child) for child in children if child.type == "case_item"),
                )
            case "function_definition" if children[-1].type not in _REDIRECTS:
                name = self._text(*next(child for child in children if child.is_named).byte_range)
                return tree.Function(name, self._unit(children[-1]))
        raise Unreadable(f"the shell's {kind.replace('_', ' ')}")

    def _case(self, item: Found) -> Node:
        children = self._children(item)
        close = [child.type for child in children].index(")")
        pattern = self.scanner.loose(item.start_byte, children[close].start_byte)
        return tree.Sequence(
            (Command(pattern.source, (_word("[["), pattern)), self._sequence(children[close:]))
        )

    def _test(self, start: int, end: int) -> Command:
        text = self._text(start, end)
        if text.startswith("(("):
            return Command(text, (_word("(("), self.scanner.arithmetic(start, end)))
        if not text.startswith(("[[ ", "[[\t")):
            return Command(text, tuple(self.scanner.words(start, end)))
        if re.search(r"\s\]\][\s;&|]", text):
            raise Unreadable("a test whose end is ambiguous")
        return Command(text, (_word("[["), self.scanner.loose(start + 2, end - 2)))

    def _command(self, nodes: list[Found]) -> Command:
        words: list[Word] = []
        assignments = []
        redirects = []
        run: list[Found] = []
        declares = not nodes[0].is_named
        for node in nodes:
            if node.type in _REDIRECTS:
                redirect, following = self._redirect(node)
                words += self._words(run) + following
                redirects.append(redirect)
                run = []
            elif node.type == "variable_assignment" and (declares or not (run or words)):
                assignments.append(self._assignment(node))
                words += self._words(run)
                run = []
            else:
                run.append(node)
        text = self._text(nodes[0].start_byte, nodes[-1].end_byte)
        return Command(text, (*words, *self._words(run)), tuple(assignments), tuple(redirects))

    def _words(self, nodes: Iterable[Found]) -> list[Word]:
        run = list(nodes)
        return self._span(run[0].start_byte, run[-1].end_byte) if run else []

    def _span(self, start: int, end: int) -> list[Word]:
        if not self.source[end : end + 64].replace("\\\n", "").startswith(tuple(" \t\n;&|<>)")):
            raise Unreadable("a word whose end is ambiguous")
        return self.scanner.words(start, end)

    def _assignment(self, node: Found) -> Assignment:
        head = _ASSIGNED.match(self.source, node.start_byte)
        if not head:
            raise Unreadable("an unusual assignment")
        partial = bool(head[2] or head[3])
        value = node.children[-1]
        if value.type == "array":
            words = [
                word
                for element in self._children(value)[1:-1]
                for word in self.scanner.words(*element.byte_range)
            ]
            return Assignment(head[1], tuple(words), array=True, partial=partial)
        words = self._span(head.end(), node.end_byte)
        if len(words) > 1 or (words and self.source[head.end()] in " \t\\"):
            raise Unreadable("an assignment whose end is ambiguous")
        return Assignment(head[1], tuple(words), partial=partial)

    def _redirect(self, node: Found) -> tuple[Redirect, list[Word]]:
        head = _REDIRECT.match(self.source, node.start_byte)
        words = self._span(head.end(), node.end_byte) if head else []
        if not (head and words):
            raise Unreadable("an unusual redirect")
        descriptor, operator = head.groups()
        target, *following = words
        mark = MARKED.fullmatch("<" + target.source)
        if mark:
            body = _body(self.heredocs[int(mark[1])], self.parse)
            return Redirect("<<", descriptor, body), following
        if target.source.startswith(MARK):
            raise Unreadable("a heredoc whose start is ambiguous")
        return Redirect(operator, descriptor, target), following

    def _substitution(self, start: int) -> tuple[Node, int]:
        opener = self.root.descendant_for_byte_range(start, start + 2)
        node = opener.parent if opener else None
        if not (node and node.type in _SUBSTITUTIONS and node.children[0] == opener):
            raise Unreadable("a substitution that the parser missed")
        return self._sequence(self._children(node)), node.end_byte

    def _backticks(self, source: str) -> Node:
        if MARK in source:
            raise Unreadable("a heredoc inside backticks")
        return self.parse(source)


def _word(text: str) -> Word:
    return Word((Literal(text, True),), text)


def _body(heredoc: Heredoc, parse: Callable[[str], Node]) -> Word:
    if not heredoc.expands:
        return Word((Literal(as_text(heredoc.body), True),), "")
    source = heredoc.body.replace("\\\\", "\0").replace("\\\n", "").replace("\0", "\\\\")
    attempts = count()

    def counted(inner: str) -> Node:
        if next(attempts) >= limits.STEPS:
            raise Unreadable(f"a heredoc with more than {limits.STEPS:,} substitutions")
        return parse(inner)

    def substitution(start: int) -> tuple[Node, int]:
        end = start
        for _ in range(_TRIES):
            end = source.find(")", end + 1)
            if end < 0 or re.search(r"[\s;&|(]#", source[start:end]):
                break
            try:
                return counted(source[start + 2 : end]), end + 1
            except Unreadable:
                continue
        raise Unreadable("a substitution in a heredoc")

    return Scanner(source, substitution, counted).body()
