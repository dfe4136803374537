"""Imports run one way, lazy ones included, and a name means one thing."""

import ast
from collections import Counter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "phoenix2pytest"
# What both halves use. Each may import only those before it.
SHARED = [
    *("retries", "surrogates"),
    *("errors", "syntax", "digests", "fields", "episode", "reply", "example", "schema"),
    *("project", "conversation", "redact", "phoenix", "llm", "material", "judge"),
    *("checks", "candidate", "strategies", "case"),
]
RUNTIME = [*SHARED, "runtime", "pytest"]
# Each may import the runtime and those before it.
GENERATOR = [
    *("read", "plan", "engines", "render", "prove", "write", "review"),
    *(
        "report",
        "settings",
        "pipeline",
        "api",
        "demo",
        "web",
        "cli",
        "__init__",
        "__main__",
    ),
]
GENERATOR_LIBRARIES = ("typer", "jinja2", "rich", "fastapi", "ruff")


def imports_of(part):
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def parts_imported_by(part):
    return {name.split(".")[1] for name in imports_of(part) if name.startswith("phoenix2pytest.")}


def test_every_part_has_a_place():
    parts = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert {part.removesuffix(".py") for part in parts} == {*RUNTIME, *GENERATOR}


@pytest.mark.parametrize("part", RUNTIME)
def test_the_runtime_is_free_of_the_generator(part):
    assert not parts_imported_by(part) & set(GENERATOR)
    assert not [name for name in imports_of(part) if name.startswith(GENERATOR_LIBRARIES)]


@pytest.mark.parametrize("part", GENERATOR)
def test_no_stage_imports_a_later_one(part):
    assert not parts_imported_by(part) & set(GENERATOR[GENERATOR.index(part) + 1 :])


@pytest.mark.parametrize("part", SHARED)
def test_shared_parts_import_only_those_before_them(part):
    assert parts_imported_by(part) <= set(SHARED[: SHARED.index(part) + 1])


def test_no_two_public_classes_share_a_name():
    names = Counter(
        node.name
        for path in PACKAGE.rglob("*.py")
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert [name for name, count in names.items() if count > 1] == []
