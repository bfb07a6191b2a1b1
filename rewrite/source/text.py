"""Parsed source text, and where in it each node lies."""

from __future__ import annotations

import ast
import bisect
import io
import itertools
import re
import sys
import tokenize
import warnings
from functools import cached_property
from typing import Any

from .errors import OUT_OF_MEMORY, SourceError

Span = tuple[int, int]

MAX_NESTING = 2500
MAX_TOKENS = 1_000_000  # the parser takes some 500 bytes of memory for each
SURROGATE = re.compile("[\ud800-\udfff]")
_LINE_END = re.compile(r"\r\n|\r|\n")
_TOKEN = re.compile(r"""#.*|"[^"\n]*"|'[^'\n]*'|[\w.]+|\S""")  # near enough to count them
_TOO_DEEP = f"nested too deeply: the limits are 200 brackets and {MAX_NESTING} chained operators"
_RUNNING = "Python {}.{}".format(*sys.version_info)
_NEWER_SYNTAX = {
    (3, 10): r"(?:match|case)\s+[^=\s].*:\s*(?:#.*)?$",
    (3, 11): r"except\s*\*",
    (3, 12): r"type\s+\w+\s*[=\[]|(?:async\s+)?(?:def|class)\s+\w+\s*\[",
}


class Lines:
    """A text, and where its lines start. Offsets count characters."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def line_starts(self) -> list[int]:
        if "\r" not in self.text:
            return [0, *itertools.accumulate([len(line) + 1 for line in self.text.split("\n")[:-1]])]
        return [0, *(match.end() for match in _LINE_END.finditer(self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        """Line and column, both from 1."""
        line = bisect.bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def line_start(self, offset: int) -> int:
        return self.line_starts[self.position(offset)[0] - 1]

    def line_end(self, offset: int) -> int:
        """Where the line's own text ends, before its line end."""
        match = _LINE_END.search(self.text, offset)
        return match.start() if match else len(self.text)


class Source(Lines):
    """A module's text with its syntax tree."""

    def __init__(self, text: str, tree: ast.Module | None = None) -> None:
        super().__init__(text)
        self.tree = tree or parse(text)
        self._ascii = text.isascii()
        self._relocated: dict[ast.AST, Span] = {}

    @cached_property
    def newline(self) -> str:
        match = _LINE_END.search(self.text)
        return match[0] if match else "\n"

    @cached_property
    def quote(self) -> str:
        """The quote character that most strings of the file use."""
        return "'" if self.text.count("'") > self.text.count('"') - 3 * self.text.count('"""') else '"'

    def offset(self, line: int, utf8_column: int) -> int:
        start = self.line_starts[line - 1]
        if self._ascii:
            return start + utf8_column
        encoded = without_surrogates(self.text[start : start + utf8_column]).encode()
        return start + len(encoded[:utf8_column].decode(errors="ignore"))

    def span(self, node: Any) -> Span:
        return self._relocated.get(node) or (
            self.offset(node.lineno, node.col_offset),
            self.offset(node.end_lineno, node.end_col_offset),
        )

    def code(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def indent(self, node: ast.AST) -> str:
        """The white space that starts the node's first line."""
        start = self.span(node)[0]
        line = self.text[self.line_start(start) : start]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def relocate_fields(self, string: ast.JoinedStr) -> None:
        """Before Python 3.12, positions inside an f-string are unreliable: find each field's text again."""
        if sys.version_info >= (3, 12) or string in self._relocated:
            return
        cursor, end = self._relocated[string] = self.span(string)
        pending = list(reversed(string.values))
        while pending:
            field = pending.pop()
            if isinstance(field, ast.FormattedValue):
                cursor = self._relocate_field(field.value, cursor, end)
                pending += reversed(getattr(field.format_spec, "values", []))

    def _relocate_field(self, expression: ast.expr, cursor: int, limit: int) -> int:
        wanted = ast.dump(expression)
        for brace in re.compile(r"\{\{|\{").finditer(self.text, cursor, limit):
            for stop in re.compile(r"[}!:=]").finditer(self.text, brace.end(), limit) if brace[0] == "{" else ():
                try:
                    field = Source(f"({self.text[brace.end() : stop.start()]})")
                except SourceError:
                    continue
                found = next(ast.iter_child_nodes(field.tree.body[0]))
                if ast.dump(found) == wanted:
                    for ours, theirs in zip(ast.walk(expression), ast.walk(found)):
                        if hasattr(theirs, "lineno"):
                            start, end = field.span(theirs)
                            self._relocated[ours] = (start + brace.start(), end + brace.start())
                    return stop.start()
        return cursor


def parse(text: str) -> ast.Module:
    """Parse a module, or raise SourceError."""
    text = _LINE_END.sub("\n", text) if "\r" in text else text
    if len(text) > MAX_TOKENS and next(itertools.islice(_TOKEN.finditer(text), MAX_TOKENS, None), None):
        raise SourceError(f"has more than {MAX_TOKENS:,} tokens; move its tables to a data file, or exclude it")
    if sys.version_info < (3, 11) and len(text) > 10 * MAX_NESTING:
        _refuse_long_chains(text)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(without_surrogates(text))
    except SyntaxError as error:
        raise SourceError(_syntax_cause(error), error.lineno or 1, max(error.offset or 1, 1)) from error
    except ValueError as error:
        raise SourceError(f"does not parse as {_RUNNING}: {error}") from error
    except RecursionError as error:
        raise SourceError(_TOO_DEEP) from error
    except MemoryError as error:
        # The parser also raises this when its own stack is full, and says so only from Python 3.12 on.
        if "stack overflow" in str(error):
            raise SourceError(_TOO_DEEP) from error
        _refuse_long_chains(text)
        raise SourceError(OUT_OF_MEMORY) from error


def _syntax_cause(error: SyntaxError) -> str:
    if "too many nested" in str(error.msg):
        return _TOO_DEEP
    for version, pattern in _NEWER_SYNTAX.items():
        if sys.version_info < version and re.match(pattern, (error.text or "").strip()):
            needed = "Python {}.{}".format(*version)
            return f"its syntax is newer than {_RUNNING}, which runs msrewrite: run msrewrite on {needed} or later"
    hint = "" if "character" in str(error.msg) else " (if the syntax is newer, run msrewrite on a newer Python)"
    return f"does not parse as {_RUNNING}: {error.msg}{hint}"


def without_surrogates(text: str) -> str:
    """A text of the same length that parsers take: U+FFFD stands for each byte that did not decode."""
    return text if text.isascii() else SURROGATE.sub("\ufffd", text)


def surrogate_in_code(text: str) -> int | None:
    """The offset of the first lone surrogate that is not in a comment."""
    if text.isascii() or not SURROGATE.search(text):
        return None
    lines = Lines(text)
    comment_starts = {token.start[0]: token.start[1] for token in _tokens(text) if token.type == tokenize.COMMENT}
    for stray in SURROGATE.finditer(text):
        line, column = lines.position(stray.start())
        if column <= comment_starts.get(line, column):
            return stray.start()
    return None


def try_parse(code: str) -> ast.Module | None:
    """The tree of `code`, or None if it is not Python."""
    try:
        return parse(code)
    except SourceError:
        return None


def _refuse_long_chains(text: str) -> None:
    """Older parsers overflow the C stack on `1 + 1 + ...` where newer ones raise RecursionError."""
    lengths = [0]
    for token in _tokens(text):
        if token.type == tokenize.NEWLINE or token.string == ",":
            lengths[-1] = 0
        elif token.type == tokenize.OP and token.string in ")]}":
            del lengths[max(len(lengths) - 1, 1) :]
        elif token.type == tokenize.OP or token.string == "not":
            lengths[-1] += 1
            if lengths[-1] > MAX_NESTING:
                raise SourceError(_TOO_DEEP, token.start[0])
            if token.string in "([{":
                lengths.append(0)


def split_lines(text: str) -> list[str]:
    """Lines with their ends, as Python counts them: `str.splitlines` would also split at a form feed."""
    return io.StringIO(text, newline="").readlines()


def comments(text: str) -> list[tuple[int, str]]:
    """Each comment with its line number."""
    if "#" not in text:
        return []
    return [(token.start[0], token.string) for token in _tokens(text) if token.type == tokenize.COMMENT]


def _tokens(text: str) -> list[tokenize.TokenInfo]:
    """The tokens up to the first error, which is the parser's to describe."""
    tokens = []
    try:
        for token in tokenize.generate_tokens(io.StringIO(without_surrogates(text), newline=None).readline):
            tokens.append(token)
    except (tokenize.TokenError, SyntaxError):
        pass
    return tokens
