"""Give each test its judge, and say at the start of a run if there is none."""

from collections import Counter
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import pytest

from phoenix2pytest.errors import CouldNotTell, UsageError
from phoenix2pytest.reply import Reply, Ruling
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.lookup import case_of, remembered, suite_of
from phoenix2pytest.runtime.privacy import privacy_of

if TYPE_CHECKING:  # most suites have no judged test, and never load a model's client
    from phoenix2pytest.llm.model import Model


class Judges:
    def __init__(self, config: pytest.Config) -> None:
        self.calls = Counter[pytest.Item]()
        self._config, self._lock = config, Lock()
        self._verdicts: Any = getattr(config, "cache", None)
        self._models: dict[tuple[Path, str | None], Model] = {}

    def require(self, items: list[pytest.Item]) -> None:
        """Raise one `UsageError` if tests need a judge that is not set up. Makes no request."""
        judged = [item for item in items if item.get_closest_marker(options.JUDGED_MARKER)]
        for item in judged:
            from phoenix2pytest.llm.providers import is_spec

            constants = getattr(options.code_of(item), "co_consts", ())
            named = next((one for one in constants if isinstance(one, str) and is_spec(one)), None)
            try:
                if named or ("model",) not in constants:  # else it computes `model=` when it runs
                    self._model(item, named)
            except UsageError as error:
                need = "test needs" if len(judged) == 1 else "tests need"
                remedy = f'To run the other tests, add -m "not {options.JUDGED_MARKER}".'
                raise UsageError(f"{len(judged):,} {need} a judge. {error} {remedy}") from None

    def rule(self, item: pytest.Item, reply: Reply, criterion: str, model: str | None) -> Ruling:
        from phoenix2pytest.judge.live import LiveJudge, VerdictsInMemory

        with self._lock:
            self._verdicts = VerdictsInMemory() if self._verdicts is None else self._verdicts
        judge = LiveJudge(partial(self._model, item), self._verdicts)
        judge.on_call = partial(self.calls.update, [item])
        if case := case_of(item):
            judge.failure, judge.examples = case.trace, case.known_replies
            judge.proven_criteria = case.generated.criteria if case.generated else []
        return judge(privacy_of(item).reply(reply), privacy_of(item).known(criterion), model)

    def _model(self, item: pytest.Item, named: str | None) -> "Model":
        from phoenix2pytest.judge.setting import JudgeSetting

        if options.is_offline(self._config):
            raise CouldNotTell("This run uses no network, and the case does not know this reply.")
        with self._lock:
            if (key := (suite_of(item), named)) not in self._models:
                model = JudgeSetting.choose(named, key[0]).open(options.concurrency(self._config))
                self._config.add_cleanup(model.__exit__)
                self._models[key] = model
        return self._models[key]


judges_of = remembered(Judges)
