"""Take private data out of a test's source, and change nothing else about it."""

import ast
import re
from collections.abc import Callable, Iterable

from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.render.literals import argument, docstring, literal
from phoenix2pytest.syntax import parse


def cleaned_source(
    source: str, clean: Callable[[str], str], private: Iterable[str]
) -> tuple[str, str]:
    """The function's new name and source. `clean` redacts a text, which holds `private` values."""
    function = parse(source).body[0]
    data, lines = source.encode(), source.encode().splitlines(keepends=True)
    constants = [n for part in function.body for n in ast.walk(part) if isinstance(n, ast.Constant)]
    in_f_strings = {
        id(part) for n in ast.walk(function) if isinstance(n, ast.JoinedStr) for part in ast.walk(n)
    }
    arguments = [one for n in ast.walk(function) if isinstance(n, ast.Call) for one in n.args]
    own_docstring = ast.get_docstring(function)
    first = getattr(function.body[0], "value", None)
    # From the end, so that earlier positions stay true.
    for node in sorted(constants, key=lambda n: (n.lineno, n.col_offset), reverse=True):
        if not isinstance(node.value, str) or id(node) in in_f_strings:
            continue
        is_docstring = node is first and own_docstring is not None
        old = _unwrapped(own_docstring or "") if is_docstring else node.value
        if (new := clean(old)) != old:
            start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
            end = sum(map(len, lines[: (node.end_lineno or 1) - 1])) + (node.end_col_offset or 0)
            spell = argument if node in arguments else literal
            spelt = docstring(new.split("\n\n")) if is_docstring else spell(new)
            data = data[:start] + spelt.encode() + data[end:]
    words = {word for value in private for word in re.findall(r"[a-z0-9]+", fold(value))}
    prefix, *parts = function.name.split("_")
    name = "_".join([prefix, *(part for part in parts if part.lower() not in words)])
    return name, data.decode().replace(f"def {function.name}(", f"def {name}(", 1)


def _unwrapped(text: str) -> str:
    """A value may lie across two lines. Those that open with a label or a link start afresh."""
    return re.sub(
        r"(?<!\n)\n(?!\n|Said:|Called:|Reviewer:|Span |https?://|\([\d ]*more)", " ", text
    )
