"""A Python file that may hold generated tests among the user's own code."""

import ast
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from pathlib import Path

from phoenix2pytest.digests import digest
from phoenix2pytest.errors import P2PError
from phoenix2pytest.syntax import parse

_IMPORTS = {"pytest": b"import pytest", "checks": b"from phoenix2pytest import checks"}
_STRING_OR_COMMENT = re.compile(r"""("{3}|'{3}|"|')(?:\\.|[^\\])*?\1|#([^\r\n]*)""", re.DOTALL)
_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Module:
    """The file's bytes, cut into pieces so that a test can change while all else stays."""

    def __init__(self, path: Path, data: bytes) -> None:
        body = _statements(path, data)
        self.tests = dict(reversed(list(_marked_tests(body))))
        """Each case's test, named as in a pytest node id."""
        self.names = {name for node in body for name in _bound_names(node)}
        self._newline = b"\r\n" if data.partition(b"\n")[0].endswith(b"\r") else b"\n"
        self._pieces: list[bytes] = []
        self._piece_of: dict[str, int] = {}
        self._bom = BOM_UTF8 if data.startswith(BOM_UTF8) else b""
        self._cut(data.removeprefix(BOM_UTF8).splitlines(keepends=True), body)

    def __bytes__(self) -> bytes:
        return self._bom + b"".join(self._pieces)

    def source_of(self, case_id: str) -> str:
        index = self._piece_of.get(case_id)
        return "" if index is None else self._pieces[index].decode()

    def put(self, case_id: str, name: str, source: str) -> None:
        """In the place of the case's test, or else at the end."""
        if case_id not in self._piece_of:
            self._add_missing_imports()
            ending = self._pieces[-1] if self._pieces[-1].strip() else bytes(self)
            line_ends = ending[len(ending.rstrip(b"\r\n")) :].count(b"\n")
            self._pieces += [self._newline * (3 - line_ends), b""]  # two blank lines, then the test
            self._piece_of[case_id] = len(self._pieces) - 1
        self.tests[case_id] = name
        self._pieces[self._piece_of[case_id]] = source.encode().replace(b"\n", self._newline)

    def remove(self, case_id: str) -> None:
        index = self._piece_of.pop(case_id)
        before = self._pieces[index - 1].rstrip(b"\r\n")
        # A piece of only blank lines follows another test, which ends its own last line.
        self._pieces[index - 1 : index + 1] = [before + self._newline if before else b"", b""]
        del self.tests[case_id]

    def _cut(self, lines: Sequence[bytes], body: Sequence[ast.stmt]) -> None:
        # The first two pieces meet where an import may be added.
        done = next((_first_line(node) for node in body if not _must_lead(node)), len(lines))
        self._pieces.append(b"".join(lines[:done]))
        for node in body:
            case_id = _case_id(node) if isinstance(node, _Function) else None
            if case_id and case_id not in self._piece_of:
                first, end = _first_line(node), node.end_lineno or node.lineno
                while end < len(lines) and re.match(rb"[ \t]+#", lines[end]):
                    end += 1
                self._pieces += [b"".join(lines[done:first]), b"".join(lines[first:end])]
                self._piece_of[case_id] = len(self._pieces) - 1
                done = end
        self._pieces.append(b"".join(lines[done:]))

    def _add_missing_imports(self) -> None:
        for name, statement in _IMPORTS.items():
            if name not in self.names:
                if self._pieces[0] and not self._pieces[0].endswith(b"\n"):
                    self._pieces[0] += self._newline
                self._pieces[0] += statement + self._newline
                self.names.add(name)


def fingerprint(source: str) -> str:
    """A digest of code and comments that a formatter cannot change."""
    tree = parse(source)
    for owner in (tree, *tree.body):
        match getattr(owner, "body", None):
            case [ast.Expr(ast.Constant(str(text)) as docstring), *_]:
                docstring.value = "".join(text.split())
    comments = [comment.split() for _, comment in _STRING_OR_COMMENT.findall(source) if comment]
    return digest(ast.unparse(tree), comments)


def _statements(path: Path, data: bytes) -> list[ast.stmt]:
    try:
        return list(parse(data.decode("utf-8-sig"), str(path)).body)
    except SyntaxError as error:
        problem = f"has a syntax error on line {error.lineno} ({error.msg})"
    except ValueError:
        problem = "is not UTF-8 text"
    remedy = "Mend it and run again."
    if b"\n<<<<<<< " in data:
        remedy = (
            f"To end the merge, run `git checkout --conflict=diff3 {path}` and keep both sides."
        )
    raise P2PError(f"{path} {problem}, so it was left alone. {remedy}")


def _marked_tests(body: Sequence[ast.stmt], prefix: str = "") -> Iterator[tuple[str, str]]:
    for node in body:
        if isinstance(node, _Function | ast.ClassDef) and (case_id := _case_id(node)):
            yield case_id, prefix + node.name
        if isinstance(node, ast.ClassDef):
            yield from _marked_tests(node.body, f"{prefix}{node.name}::")


def _case_id(node: _Function | ast.ClassDef) -> str | None:
    for decorator in node.decorator_list:
        match decorator:
            case ast.Call(ast.Attribute(attr="p2p"), [ast.Constant(str(case_id)), *_]):
                return case_id
    return None


def _bound_names(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [alias.asname or alias.name for alias in node.names]
    return [node.name] if isinstance(node, _Function | ast.ClassDef) else []


def _must_lead(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Constant(str())) | ast.ImportFrom(module="__future__"):
            return True
    return False


def _first_line(node: ast.stmt) -> int:
    """Counted from 0, decorators included."""
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1
