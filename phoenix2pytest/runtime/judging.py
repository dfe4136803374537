"""Give each test its judge, and say at the start of a run if there is none."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import pytest

from phoenix2pytest.errors import CouldNotTell, UsageError
from phoenix2pytest.reply import Reply, Ruling
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.lookup import case_of, suite_of
from phoenix2pytest.runtime.privacy import privacy_of

if TYPE_CHECKING:  # most suites have no judged test, and never load these
    from phoenix2pytest.judge.live import Verdicts
    from phoenix2pytest.llm.model import Model

JUDGE_CALLS = pytest.StashKey[int]()


class Judges:
    def __init__(self, config: pytest.Config) -> None:
        self._offline = options.is_offline(config)
        self._verdicts: Verdicts | None = getattr(config, "cache", None)
        self._models: dict[tuple[Path, str | None], Model] = {}
        self._opened, self._lock = ExitStack(), Lock()
        config.add_cleanup(self._opened.close)

    def require(self, items: list[pytest.Item]) -> None:
        """Raise one `UsageError` if tests need a judge that is not set up. Makes no request."""
        judged = [item for item in items if item.get_closest_marker(options.JUDGED_MARKER)]
        try:
            for item in [] if self._offline else judged:
                self._require_for(item)
        except UsageError as error:
            need = "test needs" if len(judged) == 1 else "tests need"
            raise UsageError(
                f"{len(judged):,} {need} a judge. {error} To run the other tests, add"
                f' -m "not {options.JUDGED_MARKER}".'
            ) from None

    def rule(self, item: pytest.Item, reply: Reply, criterion: str, model: str | None) -> Ruling:
        from phoenix2pytest.judge.live import LiveJudge, VerdictsInMemory

        with self._lock:
            if self._verdicts is None:
                self._verdicts = VerdictsInMemory()
        privacy = privacy_of(item)
        reply = privacy.reply(reply)
        criterion = privacy.known(criterion)
        open_model, case = partial(self._model, item), case_of(item)
        judge = LiveJudge(open_model, self._verdicts, on_call=partial(self._count_call, item))
        if case:
            proven = case.generated.criteria if case.generated else []
            judge = replace(
                judge, failure=case.trace, examples=case.known_replies, proven_criteria=proven
            )
        return judge(reply, criterion, model)

    def _count_call(self, item: pytest.Item) -> None:
        with self._lock:
            item.stash[JUDGE_CALLS] = item.stash.get(JUDGE_CALLS, 0) + 1

    def _require_for(self, item: pytest.Item) -> None:
        from phoenix2pytest.llm.providers import is_spec

        constants = getattr(options.code_of(item), "co_consts", ())
        named = next((one for one in constants if isinstance(one, str) and is_spec(one)), None)
        if named or ("model",) not in constants:  # else it computes `model=` when it runs
            self._model(item, named)

    def _model(self, item: pytest.Item, named: str | None) -> "Model":
        from phoenix2pytest.judge.setting import JudgeSetting

        if self._offline:
            raise CouldNotTell("This run uses no network, and the case does not know this reply.")
        key = suite_of(item), named
        with self._lock:
            if key not in self._models:
                self._models[key] = self._opened.enter_context(
                    JudgeSetting.choose(named, key[0]).open()
                )
        return self._models[key]
