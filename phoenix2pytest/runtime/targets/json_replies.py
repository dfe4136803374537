"""Whether data that an application returns is its reply, or only an envelope round that."""

import re
from typing import Any

from phoenix2pytest.conversation.values import as_dict, as_text, dig, structured
from phoenix2pytest.episode import Episode, calls_in_text

_JSON = re.compile(r"\bjson\b", re.IGNORECASE)


class JsonExpectation:
    def __init__(self, world: Episode) -> None:
        text = "" if calls_in_text(world.llm_output) else world.llm_output
        self._recorded = structured(text)
        self.has_case = bool(world.llm_output)
        self.is_stated = bool(world.response_format) or isinstance(self._recorded, dict | list)
        # Where the failure is that the reply was not JSON, only words ask for it.
        is_about_format = getattr(world, "failure_mode", None) == "format_break"
        told = (world.system_prompt, world.user_prompt, getattr(world, "ideal_behavior", ""), text)
        words = "\n".join(map(as_text, told)) if is_about_format or self.is_stated else ""
        self.is_expected = self.is_stated or bool(_JSON.search(words))
        schema = dig(world.response_format, "json_schema", "schema", "properties")
        self.fields = {*as_dict(self._recorded), *as_dict(schema)}
        """The names in the JSON that the case expects."""
        mentioned = re.findall(r"\w+", words) if self.is_expected else []
        self.likely_fields = self.fields or set(mentioned)
        # Otherwise False is how a function says that it failed.
        self.admits_false = not self.has_case or text.strip().lower() in ("true", "false")

    def admits(self, data: dict[str, Any] | list[Any]) -> bool:
        """Whether the data may be graded as its JSON text."""
        if not self.has_case:
            return True
        if not data:  # an empty list is an answer only where a list was asked for
            return data == [] and isinstance(self._recorded, list)
        return self.is_expected

    def is_whole(self, data: dict[str, Any], name: str, *, over_http: bool) -> bool:
        """Whether `name` is one field of a reply in JSON. A service's body is mostly not."""
        if not self.is_expected:
            return not (self.has_case or over_http)
        names = self.fields if over_http else self.likely_fields
        return len(names & data.keys()) > len(names & as_dict(data[name]).keys())
