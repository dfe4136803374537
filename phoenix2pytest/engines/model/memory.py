"""What was paid for is not asked again."""

from collections.abc import Sequence
from dataclasses import dataclass

from phoenix2pytest.digests import digest
from phoenix2pytest.llm.chat import Json
from phoenix2pytest.material import Asker, Shape

Answers = dict[str, Json]
"""The models' answers about one failure, by a digest of each request."""


@dataclass(frozen=True)
class Remembering:
    model: Asker
    answers: Answers

    @property
    def spec(self) -> str:
        return self.model.spec

    def ask_for(self, shape: type[Shape], messages: Sequence[Json]) -> Shape:
        request = digest(self.spec, messages)
        if request not in self.answers:
            self.answers[request] = self.model.ask_for(shape, messages).model_dump(mode="json")
        return shape.model_validate(self.answers[request])
