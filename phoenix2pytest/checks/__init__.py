"""The vocabulary of generated tests. Each check reads well in an `assert` and explains itself."""

from importlib import import_module
from typing import TYPE_CHECKING

# A check is loaded when it is first used, so a test of a tool call pays for no reading of prose.
_MODULES = {
    "answers": "agree answer_is final_number",
    "formats.counts": "count occurrences",
    "formats.style": "ends_with has_chatter in_case in_language is_one_of is_value starts_with",
    "formats.syntax": "has_table is_code is_csv is_json is_xml is_yaml",
    "grounding": "invents is_supported",
    "judge": "judge_approves",
    "refusals": "declines refuses",
    "statements": "claims discusses matches mentions",
    "tools": "arguments_fit call_count calls_in_order calls_tool invents_argument",
    "topic": "addresses digresses",
}
HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

if TYPE_CHECKING:
    from phoenix2pytest.checks.answers import *
    from phoenix2pytest.checks.formats.counts import *
    from phoenix2pytest.checks.formats.style import *
    from phoenix2pytest.checks.formats.syntax import *
    from phoenix2pytest.checks.grounding import *
    from phoenix2pytest.checks.judge import *
    from phoenix2pytest.checks.refusals import *
    from phoenix2pytest.checks.statements import *
    from phoenix2pytest.checks.tools import *
    from phoenix2pytest.checks.topic import *
else:
    __all__ = list(HOMES)

    def __getattr__(name: str) -> object:
        if name not in HOMES:
            raise AttributeError(f"there is no check named {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{HOMES[name]}"), name)
        return globals()[name]
