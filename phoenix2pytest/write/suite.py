"""A folder of generated tests: what it holds, and what a run adds to it."""

import json
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from phoenix2pytest.case import (
    CASES_FOLDER,
    FORMAT_VERSION,
    Case,
    Source,
    dump_case,
    load_case,
)
from phoenix2pytest.errors import P2PError
from phoenix2pytest.prove import ProvenTest
from phoenix2pytest.render import module_header, render_test, suggested_name
from phoenix2pytest.schema import FAILURE_MODE_VALUES, FailureMode
from phoenix2pytest.write.folder import Folder, Memory
from phoenix2pytest.write.layout import Layout, tagged
from phoenix2pytest.write.module import Module, fingerprint

JOURNAL = ".phoenix2pytest-unfinished.json"
SKIPPED_FOLDER = "skipped"
TAG_LENGTH = 4
_ANY_MODE = "ANY_MODE"
_CASE_FILE = re.compile(rf"(?:^|/){CASES_FOLDER}/[0-9a-f]{{16}}\.json$")


def module_name(mode: FailureMode) -> str:
    return f"test_{mode}.py"


_OUR_MODULES = frozenset(map(module_name, FAILURE_MODE_VALUES))


@dataclass
class _Addition:
    case: Case
    name: str
    source: str
    replaces: str | None
    """The fingerprint of the test that may give way to this one."""


_ADDITIONS = TypeAdapter(list[_Addition])


class Suite:
    """Changes are gathered until `save`. With no folder, it starts empty and stays in memory."""

    def __init__(self, folder: Folder | None = None) -> None:
        self.folder = folder or Memory()
        self.layout = Layout(folder.root if folder else None)
        self.cases: dict[str, Case] = {}
        self.written: set[str] = set()
        """The cases whose tests this run wrote."""
        self._case_files: dict[str, str] = {}
        self._modules: dict[str, Module] = {}
        self._new: dict[str, tuple[ProvenTest, str, bool, str | None]] = {}
        self._changed: set[str] = set()
        self._unfinished: list[_Addition] = []

        self._read_modules()
        for name in self.folder.names():
            if _CASE_FILE.search(name):
                case = load_case(self.folder.root / name)
                self.cases[case.id], self._case_files[case.id] = case, name
        self._finish_interrupted_save()

    @property
    def unsaved(self) -> int:
        return len(self._new)

    def test_of(self, case_id: str) -> str | None:
        """As `module::function`. None if the user deleted it, or until `save`."""
        home = self._home_of(case_id)
        return f"{home}::{self._modules[home].tests[case_id]}" if home else None

    def source_of(self, case_id: str) -> str:
        """Blank unless the case has a test, and that is a top-level function."""
        home = self._home_of(case_id)
        return self._modules[home].source_of(case_id) if home else ""

    def is_untouched(self, case: Case) -> bool:
        """Whether the case's test is still as and where it was written."""
        if not case.generated or self._home_of(case.id) != module_name(case.trace.failure_mode):
            return False
        return fingerprint(self.source_of(case.id)) == case.generated.fingerprint

    def awaits_review(self, case: Case) -> bool:
        """A model alone gave the expected answer, and nobody has removed the test's warning."""
        needs_review = case.generated is not None and case.generated.needs_review
        return needs_review and "# REVIEW" in self.source_of(case.id)

    def add(self, case: Case, proven: ProvenTest, *, dataset: str, known_failing: bool) -> None:
        """Take a new case, or the successor of an untouched one with the same id."""
        replaces = None
        if (old := self.cases.get(case.id)) and old.generated:
            replaces = old.generated.fingerprint
            known_failing |= "\n@pytest.mark.xfail(" in self.source_of(case.id)
        self.cases[case.id] = case
        self._new[case.id] = (proven, dataset, known_failing, replaces)

    def add_sources(self, case: Case, sources: Iterable[Source]) -> None:
        """In a saved case they go on top, where each line ends in a comma and merges easily."""
        new = list({(one.sighting, one.review, one.span_id): one for one in sources}.values())
        case.sources = case.sources + new if case.id in self._new else new + case.sources
        self._update(case)

    def remove_sources(self, case_id: str, sources: Container[Source]) -> None:
        case = self.cases[case_id]
        case.sources = [source for source in case.sources if source not in sources]
        self._update(case)

    def skip_reason(self, attempt: str) -> str | None:
        """Why an earlier run got no test from the very same attempt."""
        try:
            return str(json.loads(self.folder.read(_skip_file(attempt)) or b"")["reason"])
        except (ValueError, LookupError, TypeError):
            return None

    def remember_skip(self, attempt: str, failure_id: str, reason: str) -> None:
        record = {"format_version": FORMAT_VERSION, "id": failure_id, "reason": reason}
        if self.skip_reason(attempt) is None:
            self.folder.write(_skip_file(attempt), f"{json.dumps(record, indent=2)}\n".encode())

    def save(self) -> None:
        """Write what was gathered.

        A case without a test means that the user deleted the test. The journal tells that from
        a run that died between the two files, and holds what is needed to finish its work.
        """
        if self._new:
            self._unfinished += self._laid_out()
            self._new.clear()
        if self._unfinished:
            journal = _ADDITIONS.dump_python(self._unfinished, exclude_defaults=True)
            self.folder.write(JOURNAL, json.dumps(journal, default=str).encode())
            self._apply(self._unfinished)
            self._unfinished = []
        while self._changed:
            self._write_case(self.cases[self._changed.pop()])

    def files(self) -> dict[str, str]:
        """The text of every saved file, by its path in the folder."""
        return {name: (self.folder.read(name) or b"").decode() for name in self.folder.names()}

    def _update(self, case: Case) -> None:
        if case.id not in self._new:
            self._changed.add(case.id)

    def _laid_out(self) -> list[_Addition]:
        additions = list(self._rendered())
        sources = self.layout.tests([addition.source for addition in additions])
        for addition, source in zip(additions, sources, strict=True):
            addition.source = source
            if generated := addition.case.generated:
                generated.fingerprint = fingerprint(source)
        return additions

    def _rendered(self) -> Iterator[_Addition]:
        taken = {name for module in self._modules.values() for name in module.names}
        for case_id, (proven, dataset, known_failing, replaces) in self._new.items():
            case, tag = self.cases[case_id], case_id[:TAG_LENGTH]
            # The tag also keeps the name apart from any that another branch is adding.
            name = f"{suggested_name(case.trace, proven.draft)}_{tag}"
            if test := self.test_of(case_id):
                name = test.rpartition("::")[2]
            elif name in taken:
                name += case_id[TAG_LENGTH:]
            taken.add(name)
            source = render_test(
                case.trace,
                proven.draft,
                name=name,
                case_id=case_id,
                dataset=dataset,
                engine=proven.engine,
                urls=[s.url or f"Span {s.span_id}" for s in case.sources if s.url or s.span_id],
                known_failing=known_failing,
            )
            yield _Addition(case, name, tagged(source, tag), replaces)

    def _finish_interrupted_save(self) -> None:
        if journal := self.folder.read(JOURNAL):
            try:
                additions = _ADDITIONS.validate_python(json.loads(journal))
            except ValueError:
                path = self.folder.root / JOURNAL
                raise P2PError(f"Cannot read {path}. Delete it and run again.") from None
            self.cases |= {addition.case.id: addition.case for addition in additions}
            self._apply(additions)

    def _apply(self, additions: list[_Addition]) -> None:
        """Safe to repeat. Cases go first, so that a test never lacks its file."""
        for addition in additions:
            self._write_case(addition.case)
        self._read_modules()  # the user may have edited one while a model was thinking
        self._make_a_package()
        changed = {name: None for addition in additions for name in self._place(addition)}
        for name in changed:
            self._write_module(name)
        self.folder.write(JOURNAL, None)

    def _place(self, addition: _Addition) -> list[str]:
        """Put a test in its module, and return the modules that changed."""
        case_id, mode = addition.case.id, addition.case.trace.failure_mode
        old_home, home = self._home_of(case_id), module_name(mode)
        if old_home and fingerprint(self.source_of(case_id)) != addition.replaces:
            return []
        self.written.add(case_id)
        if old_home == home:
            self._modules[home].replace(case_id, addition.source)
            return [home]
        if home not in self._modules:
            header = self._header.replace(_ANY_MODE, mode)
            self._modules[home] = Module(self.folder.root / home, header.encode())
        self._modules[home].append(case_id, addition.name, addition.source)
        if not old_home:
            return [home]
        self._modules[old_home].remove(case_id)
        return [old_home, home]

    @cached_property
    def _header(self) -> str:
        """Laid out once for all modes: each time would start ruff twice."""
        return self.layout.header(module_header(_ANY_MODE))

    def _write_module(self, name: str) -> None:
        module = self._modules[name]
        headers = (fingerprint(module_header(mode)) for mode in FAILURE_MODE_VALUES)
        if not module.tests and fingerprint(bytes(module).decode("utf-8-sig")) in headers:
            del self._modules[name]  # nothing but our own, now unused, imports
            self.folder.write(name, None)
        else:
            self.folder.write(name, bytes(module))

    def _write_case(self, case: Case) -> None:
        name = self._case_files.get(case.id, f"{CASES_FOLDER}/{case.id}.json")
        # Half of a surrogate pair comes out as its JSON escape.
        self.folder.write(name, dump_case(case).encode(errors="backslashreplace"))

    def _read_modules(self) -> None:
        known, self._modules = self._modules, {}
        for name in self.folder.names():
            data = (self.folder.read(name) or b"") if name.endswith(".py") else b""
            if name in known and data == bytes(known[name]):
                self._modules[name] = known[name]
            elif b".p2p(" in data or (name in _OUR_MODULES and data.strip()):
                self._modules[name] = Module(self.folder.root / name, data)

    def _make_a_package(self) -> None:
        """So that our modules may share names with the user's, whose own folders are left alone."""
        if self._modules or self.folder.root.absolute() == Path.cwd():
            return
        if all(name == "conftest.py" for name in self.folder.names() if name.endswith(".py")):
            self.folder.write("__init__.py", b"")

    def _home_of(self, case_id: str) -> str | None:
        """The module with the case's test. A copy elsewhere comes second to one in our own."""
        homes = [name for name, module in self._modules.items() if case_id in module.tests]
        return max(homes, key=lambda name: name in _OUR_MODULES, default=None)


def _skip_file(attempt: str) -> str:
    return f"{SKIPPED_FOLDER}/{attempt}.json"
