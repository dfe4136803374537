"""A folder of generated tests: what it holds, and what a run adds to it."""

import json
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from phoenix2pytest.candidate import Candidate
from phoenix2pytest.case import (
    CASES_FOLDER,
    Case,
    Source,
    dump_case,
    is_download,
    load_case,
)
from phoenix2pytest.errors import P2PError
from phoenix2pytest.judge.setting import JUDGE_FILE, JudgeSetting
from phoenix2pytest.render import module_header, render_test, suggested_name
from phoenix2pytest.write.attempts import AttemptFiles
from phoenix2pytest.write.folder import Folder, Memory
from phoenix2pytest.write.layout import Layout, tagged
from phoenix2pytest.write.module import Module, fingerprint

JOURNAL = ".phoenix2pytest-unfinished.json"
WITHDRAWN_FOLDER = "withdrawn"
TAG_LENGTH = 4
_ANY_GROUP = "ANY_GROUP"
_NO_PROJECT = "phoenix2pytest"
_PROJECT = re.compile(r"""dataset=["']([^"'\\]+)/\w+["']""")
_CASE_FILE = re.compile(rf"(?:^|/){CASES_FOLDER}/[0-9a-f]{{16}}\.json$")


def module_name(group: str) -> str:
    return f"test_{group}.py"


@dataclass
class _NewTest:
    candidate: Candidate
    project: str
    known_failing: bool
    replaces: str | None


@dataclass
class _Change:
    case: Case
    name: str
    source: str
    """Blank if the test is withdrawn."""
    replaces: str | None
    """The fingerprint of the test that may give way to this one."""
    stays: bool = False
    """It is the same test in the same place, with other text."""


_CHANGES = TypeAdapter(list[_Change])


class Suite:
    """Changes are gathered until `save`. With no folder, it starts empty and stays in memory."""

    def __init__(self, folder: Folder | None = None) -> None:
        self.folder = folder or Memory()
        self.layout = Layout(folder.root if folder else None)
        self.cases: dict[str, Case] = {}
        self.written: set[str] = set()
        """The cases whose tests this run wrote."""
        self.withdrawn: list[str] = []
        """The tests that this run removed."""
        self.attempts = AttemptFiles(self.folder)
        self.judge: JudgeSetting | None = None
        """Is stored with the first test that needs one."""
        self._case_files: dict[str, str] = {}
        self._copies: dict[str, tuple[Case, str]] = {}
        """The downloaded cases that the suite also has elsewhere, with their files."""
        self._modules: dict[str, Module] = {}
        self._new: dict[str, _NewTest] = {}
        self._changed: set[str] = set()
        self._unfinished: list[_Change] = []

        self._read_modules()
        for name in self.folder.names():
            if _CASE_FILE.search(name):
                case = load_case(self.folder.root / name)
                if case.id in self.cases and _is_downloaded(name):
                    self._copies[case.id] = case, name
                else:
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
        if not case.generated or self._home_of(case.id) != self._place_for(case):
            return False
        return fingerprint(self.source_of(case.id)) == case.generated.fingerprint

    def awaits_review(self, case: Case) -> bool:
        """A model alone gave the expected answer, and nobody has removed the test's warning."""
        needs_review = case.generated is not None and case.generated.needs_review
        return needs_review and "# REVIEW" in self.source_of(case.id)

    def add(
        self, case: Case, candidate: Candidate, *, project: str | None, known_failing: bool
    ) -> None:
        """Take a new case, or the successor of an untouched one with the same id."""
        replaces = None
        if (old := self.cases.get(case.id)) and old.generated:
            replaces, source = old.generated.fingerprint, self.source_of(case.id)
            known_failing |= "\n@pytest.mark.xfail(" in source
            project = project or next(iter(_PROJECT.findall(source)), None)
        self.cases[case.id] = case
        self._new[case.id] = _NewTest(candidate, project or _NO_PROJECT, known_failing, replaces)

    def update(self, case: Case) -> None:
        """Store a case anew, and leave its test as it is."""
        self.cases[case.id] = case
        self._update(case)

    def rewrite(self, case: Case, name: str, source: str) -> None:
        """Change a test where it stands. If someone had edited it, it still counts as edited."""
        old = fingerprint(self.source_of(case.id))
        [source] = self.layout.tests([source])
        if case.generated and case.generated.fingerprint == old:
            case.generated.fingerprint = fingerprint(source)
        self.cases[case.id] = case
        self._unfinished.append(_Change(case, name, source, old, stays=True))

    def drop_downloaded_copies(self) -> list[str]:
        """Remove each downloaded test that adds nothing to the suite's own. Return the others."""
        differing = []
        for copy, file in self._copies.values():
            own, home = self.cases.get(copy.id), self._home_of(copy.id)
            for name, module in list(self._modules.items()):
                if own and name != home and _is_downloaded(name) and copy.id in module.tests:
                    if _adds_nothing(copy, module.source_of(copy.id), own):
                        module.remove(copy.id)
                        self._write_module(name)
                        self.folder.write(file, None)
                    else:
                        differing.append(f"{name}::{module.tests[copy.id]}")
        return differing

    def withdraw(self, case: Case) -> None:
        """Remove an untouched test. Its case is set aside, so the failure counts as new again."""
        replaces = case.generated.fingerprint if case.generated else None
        self._unfinished.append(_Change(case, name="", source="", replaces=replaces))
        self._changed.discard(case.id)
        del self.cases[case.id]

    def add_sources(self, case: Case, sources: Iterable[Source]) -> None:
        """In a saved case they go on top, where each line ends in a comma and merges easily."""
        new = list({(one.sighting, one.review, one.span_id): one for one in sources}.values())
        case.sources = case.sources + new if case.id in self._new else new + case.sources
        self._update(case)

    def remove_sources(self, case_id: str, sources: Container[Source]) -> None:
        if case := self.cases.get(case_id):  # unless it was withdrawn
            case.sources = [source for source in case.sources if source not in sources]
            self._update(case)

    def save(self) -> None:
        """Write what was gathered.

        A case without a test means that the user deleted the test. The journal tells that from
        a run that died between the two files, and holds what is needed to finish its work.
        """
        if self._new:
            self._store_judge()
            self._unfinished += self._laid_out()
            self._new.clear()
        if self._unfinished:
            journal = _CHANGES.dump_python(self._unfinished, exclude_defaults=True)
            self.folder.write(JOURNAL, json.dumps(journal, default=str).encode())
            self._apply(self._unfinished)
            self._unfinished = []
        while self._changed:
            self._write_case(self.cases[self._changed.pop()])

    def files(self) -> dict[str, str]:
        """The text of every saved file, by its path in the folder."""
        return {name: (self.folder.read(name) or b"").decode() for name in self.folder.names()}

    def _store_judge(self) -> None:
        """Once there is a file, it is the user's setting."""
        is_needed = any(test.candidate.judged for test in self._new.values())
        if self.judge and is_needed and self.folder.read(JUDGE_FILE) is None:
            self.folder.write(JUDGE_FILE, self.judge.as_file())

    def _update(self, case: Case) -> None:
        if case.id not in self._new:
            self._changed.add(case.id)

    def _laid_out(self) -> list[_Change]:
        changes = list(self._rendered())
        sources = self.layout.tests([change.source for change in changes])
        for change, source in zip(changes, sources, strict=True):
            change.source = source
            if generated := change.case.generated:
                generated.fingerprint = fingerprint(source)
        return changes

    def _rendered(self) -> Iterator[_Change]:
        taken = {name for module in self._modules.values() for name in module.names}
        for case_id, new in self._new.items():
            case, tag = self.cases[case_id], case_id[:TAG_LENGTH]
            # The tag also keeps the name apart from any that another branch is adding.
            name = f"{suggested_name(new.candidate)}_{tag}"
            if test := self.test_of(case_id):
                name = test.rpartition("::")[2]
            elif name in taken:
                name += case_id[TAG_LENGTH:]
            taken.add(name)
            source = render_test(
                case.trace,
                new.candidate,
                name=name,
                case_id=case_id,
                dataset=f"{new.project}/{case.trace.group}",
                urls=[s.url or f"Span {s.span_id}" for s in case.sources if s.url or s.span_id],
                known_failing=new.known_failing,
            )
            yield _Change(case, name, tagged(source, tag), new.replaces)

    def _finish_interrupted_save(self) -> None:
        if journal := self.folder.read(JOURNAL):
            try:
                changes = _CHANGES.validate_python(json.loads(journal))
            except ValueError:
                path = self.folder.root / JOURNAL
                raise P2PError(f"Cannot read {path}. Delete it and run again.") from None
            self.cases |= {change.case.id: change.case for change in changes if change.source}
            self._apply(changes)

    def _apply(self, changes: list[_Change]) -> None:
        """Safe to repeat. Cases come first and go last, so that a test never lacks its file."""
        for change in changes:
            if change.source:
                self._write_case(change.case)
        self._read_modules()  # the user may have edited one while a model was thinking
        self._make_a_package()
        changed = {name: None for change in changes for name in self._place(change)}
        for name in changed:
            self._write_module(name)
        for change in changes:
            if not change.source:
                self._set_aside(change.case)
        self.folder.write(JOURNAL, None)

    def _place(self, change: _Change) -> list[str]:
        """Put a test in its module or take it out, and return the modules that changed."""
        case_id, group = change.case.id, change.case.trace.group
        old_home, home = self._home_of(case_id), self._place_for(change.case)
        if old_home and fingerprint(self.source_of(case_id)) != change.replaces:
            return []
        if change.stays:
            if old_home:
                self._modules[old_home].replace(case_id, change.name, change.source)
            return [old_home] if old_home else []
        if change.source:
            self.written.add(case_id)
            if old_home == home:
                self._modules[home].replace(case_id, change.name, change.source)
                return [home]
            if home not in self._modules:
                header = self._header.replace(_ANY_GROUP, group)
                self._modules[home] = Module(self.folder.root / home, header.encode())
            self._modules[home].append(case_id, change.name, change.source)
        elif old_home:
            self.withdrawn.append(f"{old_home}::{self._modules[old_home].tests[case_id]}")
        if old_home:
            self._modules[old_home].remove(case_id)
        return list(filter(None, [old_home, change.source and home]))

    def _set_aside(self, case: Case) -> None:
        if self._home_of(case.id):  # someone edited the test in the meantime
            self.cases[case.id] = case
            return
        self._write_case(case, f"{WITHDRAWN_FOLDER}/{case.id}.json")
        self.folder.write(self._file_of(case), None)
        self.cases.pop(case.id, None)

    @cached_property
    def _header(self) -> str:
        """Laid out once for all modules: each time would start ruff twice."""
        return self.layout.header(module_header(_ANY_GROUP))

    def _write_module(self, name: str) -> None:
        module = self._modules[name]
        header = module_header(name.removeprefix("test_").removesuffix(".py"))
        if _is_downloaded(name):
            is_bare = module.names <= {"pytest", "checks"}
        else:
            is_bare = not module.tests and fingerprint(
                bytes(module).decode("utf-8-sig")
            ) == fingerprint(header)
        if is_bare:
            del self._modules[name]  # nothing but our own, now unused, imports
            self.folder.write(name, None)
        else:
            self.folder.write(name, bytes(module))

    def _file_of(self, case: Case) -> str:
        return self._case_files.get(case.id, f"{CASES_FOLDER}/{case.id}.json")

    def _write_case(self, case: Case, name: str | None = None) -> None:
        # Half of a surrogate pair comes out as its JSON escape.
        self.folder.write(
            name or self._file_of(case), dump_case(case).encode(errors="backslashreplace")
        )

    def _read_modules(self) -> None:
        known, self._modules = self._modules, {}
        for name in self.folder.names():
            data = (self.folder.read(name) or b"") if name.endswith(".py") else b""
            if name in known and data == bytes(known[name]):
                self._modules[name] = known[name]
            elif b".p2p(" in data or (_may_be_ours(name) and data.strip()):
                self._modules[name] = Module(self.folder.root / name, data)

    def _make_a_package(self) -> None:
        """So that our modules may share names with the user's, whose own folders are left alone."""
        if self._modules or self.folder.root.absolute() == Path.cwd():
            return
        if all(name == "conftest.py" for name in self.folder.names() if name.endswith(".py")):
            self.folder.write("__init__.py", b"")

    def _place_for(self, case: Case) -> str:
        """The module that we would write its test to. A download stays where it was unpacked."""
        home = self._home_of(case.id)
        return home if home and _is_downloaded(home) else module_name(case.trace.group)

    def _home_of(self, case_id: str) -> str | None:
        """The module with the case's test. A copy elsewhere comes second to one in our own."""
        homes = [name for name, module in self._modules.items() if case_id in module.tests]
        case = self.cases.get(case_id)
        own = case and module_name(case.trace.group)
        return max(homes, key=lambda name: (name == own, _may_be_ours(name)), default=None)


def _is_downloaded(name: str) -> bool:
    return is_download(name.partition("/")[0])


def _adds_nothing(copy: Case, source: str, own: Case) -> bool:
    if not (copy.generated and own.generated) or fingerprint(source) != copy.generated.fingerprint:
        return False
    has_its_replies = all(example in own.examples for example in copy.from_people)
    return has_its_replies and copy.generated.checks == own.generated.checks


def _may_be_ours(name: str) -> bool:
    return name.startswith("test_") and "/" not in name
