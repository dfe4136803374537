"""A folder of generated tests: what it holds, and what a run adds to it."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from phoenix2pytest.candidate import Candidate
from phoenix2pytest.case import CASES_FOLDER, Case, dump_case, is_download, load_case
from phoenix2pytest.errors import P2PError
from phoenix2pytest.judge.setting import JUDGE_FILE, JudgeSetting
from phoenix2pytest.render import TAG_LENGTH, module_header, render_test, suggested_name
from phoenix2pytest.write.attempts import AttemptFiles
from phoenix2pytest.write.folder import Folder, Memory
from phoenix2pytest.write.layout import Layout
from phoenix2pytest.write.module import Module, fingerprint

JOURNAL = ".phoenix2pytest-unfinished.json"
_ANY_GROUP = "ANY_GROUP"
_PROJECT = re.compile(r"""dataset=["']([^"'\\]+)/\w+["']""")
_CASE_FILE = re.compile(rf"(?:^|/){CASES_FOLDER}/[0-9a-f]{{16}}\.json$")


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


class Suite:
    """Changes are gathered until `save`. With no folder, it starts empty and stays in memory."""

    def __init__(self, folder: Folder | None = None) -> None:
        self.folder = folder or Memory()
        self.layout = Layout(folder.root if folder else None)
        self.attempts = AttemptFiles(self.folder)
        self.cases: dict[str, Case] = {}
        self.written: set[str] = set()
        """The cases whose tests this run wrote."""
        self.withdrawn: list[str] = []
        """The tests that this run removed."""
        self.judge: JudgeSetting | None = None
        """Is stored with the first test that needs one. From then on it is the user's setting."""
        self._case_files: dict[str, str] = {}
        self._copies: dict[str, Case] = {}
        """By file, the downloaded cases that the suite also has elsewhere."""
        self._modules: dict[str, Module] = {}
        self._changes: list[_Change] = []
        self._updated: set[str] = set()

        self._read_modules()
        self._names = {name for module in self._modules.values() for name in module.names}
        for name in filter(_CASE_FILE.search, self.folder.names()):
            case = load_case(self.folder.root / name)
            if case.id in self.cases and _is_downloaded(name):
                self._copies[name] = case
            else:
                self.cases[case.id], self._case_files[case.id] = case, name
        self._finish_interrupted_save()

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
        is_in_place = self._home_of(case.id) == self._place_for(case)
        return is_in_place and fingerprint(self.source_of(case.id)) == case.fingerprint

    def awaits_review(self, case: Case) -> bool:
        """A model alone gave the expected answer, and nobody has removed the test's warning."""
        needs_review = case.generated is not None and case.generated.needs_review
        return needs_review and "# REVIEW" in self.source_of(case.id)

    def add(
        self, case: Case, candidate: Candidate, *, project: str | None, known_failing: bool
    ) -> None:
        """Take a new case, or the successor of an untouched one, whose name and marks it keeps."""
        old, old_source = self.cases.get(case.id), self.source_of(case.id)
        # The tag keeps the name apart from any that another branch is adding.
        name = f"{suggested_name(candidate, case.trace)}_{case.id[:TAG_LENGTH]}"
        if test := self.test_of(case.id):
            name = test.rpartition("::")[2]
        elif name in self._names:
            name += case.id[TAG_LENGTH:]
        source = render_test(
            case,
            candidate,
            name=name,
            project=project or next(iter(_PROJECT.findall(old_source)), "phoenix2pytest"),
            known_failing=known_failing or "\n@pytest.mark.xfail(" in old_source,
        )
        self._changes.append(_Change(case, name, source, old.fingerprint if old else None))
        if case.generated:
            case.generated.fingerprint = fingerprint(source)
        self._names.add(name)
        self.cases[case.id] = case
        if self.judge and candidate.judged and self.folder.read(JUDGE_FILE) is None:
            self.folder.write(JUDGE_FILE, self.judge.as_file())

    def update(self, case: Case) -> None:
        """Store a case anew, and leave its test as it is."""
        self.cases[case.id] = case
        self._updated.add(case.id)

    def rewrite(self, case: Case, name: str, source: str) -> None:
        """Change a test where it stands. If someone had edited it, it still counts as edited."""
        self.cases[case.id], old = case, fingerprint(self.source_of(case.id))
        self._changes.append(_Change(case, name, source, old, stays=True))
        if case.generated and case.fingerprint == old:
            case.generated.fingerprint = fingerprint(source)

    def withdraw(self, case: Case) -> None:
        """Remove an untouched test. Its case is set aside, so the failure counts as new again."""
        self._changes.append(_Change(case, name="", source="", replaces=case.fingerprint))
        del self.cases[case.id]

    def save(self) -> None:
        """Write what was gathered.

        A case without a test means that the user deleted the test. The journal tells that from
        a run that died between the two files, and holds what is needed to finish its work.
        """
        changes = self._changes
        if tests := [change for change in changes if change.source]:
            sources = self.layout.tests([test.source for test in tests])
            for test, source in zip(tests, sources, strict=True):
                test.source = source
        if changes:
            journal = [
                vars(c) | {"case": c.case.model_dump(exclude_defaults=True)} for c in changes
            ]
            self.folder.write(JOURNAL, json.dumps(journal, default=str).encode())
            self._apply(changes)
        for case_id in self._updated - {change.case.id for change in changes}:
            self._write_case(self.cases[case_id])
        self._changes, self._updated = [], set()

    def drop_downloaded_copies(self) -> list[str]:
        """Remove each downloaded test that adds nothing to the suite's own. Return the others."""
        differing = []
        for file, copy in self._copies.items():
            for name in filter(_is_downloaded, self._homes_of(copy.id)[1:]):
                module, own = self._modules[name], self.cases.get(copy.id)
                if own and _adds_nothing(copy, module.source_of(copy.id), own):
                    module.remove(copy.id)
                    self._write_module(name)
                    self.folder.write(file, None)
                else:
                    differing.append(f"{name}::{module.tests[copy.id]}")
        return differing

    def _finish_interrupted_save(self) -> None:
        if journal := self.folder.read(JOURNAL):
            try:
                changes = TypeAdapter(list[_Change]).validate_python(json.loads(journal))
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
        for name in {name: None for change in changes for name in self._place(change) if name}:
            self._write_module(name)
        for case in (change.case for change in changes if not change.source):
            if self._home_of(case.id):  # someone edited the test in the meantime
                self.cases.setdefault(case.id, case)
            else:
                self._write_case(case, f"withdrawn/{case.id}.json")
                self.folder.write(self._file_of(case), None)
                self.cases.pop(case.id, None)
        self.folder.write(JOURNAL, None)

    def _place(self, change: _Change) -> list[str | None]:
        """Put a test in its module or take it out, and return the modules that changed."""
        case, old_home = change.case, self._home_of(change.case.id)
        if old_home and fingerprint(self.source_of(case.id)) != change.replaces:
            return []
        home = old_home if change.stays else None
        if not change.source:
            self.withdrawn += filter(None, [self.test_of(case.id)])
        elif not change.stays:
            home = self._place_for(case)
            self.written.add(case.id)
        if old_home and old_home != home:
            self._modules[old_home].remove(case.id)
        if home:
            if home not in self._modules:
                header = self._header.replace(_ANY_GROUP, case.trace.group)
                self._modules[home] = Module(self.folder.root / home, header.encode())
            self._modules[home].put(case.id, change.name, change.source)
        return [old_home, home]

    @cached_property
    def _header(self) -> str:
        """Laid out once for all modules: each time would start ruff twice."""
        return self.layout.header(module_header(_ANY_GROUP))

    def _write_module(self, name: str) -> None:
        """One that has nothing left but our own header is removed."""
        data = bytes(self._modules[name])
        if self._modules[name].tests or not _is_our_header(data.decode("utf-8-sig")):
            self.folder.write(name, data)
        else:
            del self._modules[name]
            self.folder.write(name, None)

    def _file_of(self, case: Case) -> str:
        return self._case_files.get(case.id, f"{CASES_FOLDER}/{case.id}.json")

    def _write_case(self, case: Case, name: str | None = None) -> None:
        data = dump_case(case).encode(errors="backslashreplace")  # for half a surrogate pair
        self.folder.write(name or self._file_of(case), data)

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
        return home if home and _is_downloaded(home) else f"test_{case.trace.group}.py"

    def _home_of(self, case_id: str) -> str | None:
        return next(iter(self._homes_of(case_id)), None)

    def _homes_of(self, case_id: str) -> list[str]:
        """The modules with a test of the case. A copy elsewhere comes after one in our own."""
        homes = [name for name, module in self._modules.items() if case_id in module.tests]
        own = (case := self.cases.get(case_id)) and f"test_{case.trace.group}.py"
        return sorted(homes, key=lambda name: (name != own, not _may_be_ours(name)))


def _may_be_ours(name: str) -> bool:
    return name.startswith("test_") and "/" not in name


def _is_downloaded(name: str) -> bool:
    return is_download(name.partition("/")[0])


def _is_our_header(source: str) -> bool:
    group = re.search(r"for (\w+) failures", source)
    return group is not None and fingerprint(source) == fingerprint(module_header(group[1]))


def _adds_nothing(copy: Case, source: str, own: Case) -> bool:
    if not (copy.generated and own.generated) or fingerprint(source) != copy.fingerprint:
        return False
    has_its_replies = all(example in own.examples for example in copy.from_people)
    return has_its_replies and copy.generated.checks == own.generated.checks
