"""The part that each model call plays in a pipeline: answering, helping or judging."""

import re

from phoenix2pytest.read.boundary import same_reply
from phoenix2pytest.read.calls import ModelCall
from phoenix2pytest.read.spans import SpanTree
from phoenix2pytest.read.values import as_dict, as_text, contains, fields, plain_name, words

STEP_KINDS = {"RETRIEVER", "RERANKER", "EMBEDDING", "TOOL", "GUARDRAIL", "EVALUATOR", "PROMPT"}
_VERDICT = re.compile(
    r"\W*((verdict|score|grade|rating|label)\s*[:=].*|(un|not )?(safe|grounded|faithful|relevant)"
    r"|pass(ed)?|fail(ed)?|allow(ed)?|block(ed)?|approved?|(in)?valid|(in)?correct|factual|ok)"
    r"\W*(\n.*)?",
    re.IGNORECASE | re.DOTALL,
)
_VERDICT_KEY = re.compile(r"verdict|score|grade|rating|safe|flagged|passed|grounded|violat|toxic")
_ABOUT_A_REPLY = re.compile(
    r"\b(judge|grade[r]?|evaluat\w+|moderat\w+|classif\w+|title|follow-up questions"
    r"|(rate|score|check|verify|review|summari[sz]e) (whether|if|th\w+ "
    r"(\w+ )?(answer|reply|response|conversation|exchange)))\b",
    re.IGNORECASE,
)


def final_call(tree: SpanTree, calls: list[ModelCall]) -> ModelCall | None:
    """The last call that answers, passing over helpers, guardrails and judges."""
    choices = [call for call in calls if not is_helper(tree, call)] or calls
    choices = [call for call in choices if not call.span.failed] or choices
    choices = [call for call in choices if not _is_verdict(call.reply.text)] or choices
    choices = [call for call in choices if not _reviews(call, choices)] or choices
    return max(reversed(choices), key=lambda call: call.span.end, default=None)


def is_helper(tree: SpanTree, call: ModelCall) -> bool:
    return any(span.kind in STEP_KINDS for span in tree.lineage(call.span))


def _is_verdict(text: str) -> bool:
    keys = [plain_name(key) for key in as_dict(text)]
    if keys:
        return any(map(_VERDICT_KEY.search, keys)) and not {"answer", "reply"} & set(keys)
    return bool(_VERDICT.fullmatch(text))


def _reviews(call: ModelCall, calls: list[ModelCall]) -> bool:
    """Whether the call comments on an earlier call's answer."""
    shown = "\n".join(turn.text for turn in call.sent)
    for earlier in calls[: calls.index(call)]:
        answer = earlier.reply.text
        if answer.endswith("?") or not contains(shown, answer):
            continue
        instructions = f"{call.system_prompt}\n{call.asked}".replace(answer, "")
        new_role = call.system_prompt != earlier.system_prompt or contains(call.prompt, answer)
        terse = len(words(call.reply.text)) <= 2 < len(words(answer))
        if new_role and (terse or _ABOUT_A_REPLY.search(instructions.replace(earlier.asked, ""))):
            return True
    return False


def source_of(tree: SpanTree, text: str, calls: list[ModelCall]) -> ModelCall | None:
    """The call whose reply became the text that the user saw."""

    def said(call: ModelCall) -> list[str]:
        arguments = [made.arguments for _, made in call.reply.calls]
        values = [item for _, item in fields(arguments) if isinstance(item, str)]
        return [call.reply.text, *values, *map(as_text, arguments)]

    exact = [call for call in calls if text and text in said(call)]
    # A route or a search term may occur in the reply without being its source.
    close = [
        call
        for call in calls
        if any(same_reply(text, reply) and 3 * len(reply) > len(text) for reply in said(call))
    ]
    return final_call(tree, exact or close)


def same_role(one: ModelCall, other: ModelCall) -> bool:
    return one.system_prompt == other.system_prompt != ""


def rivals_of(answering: ModelCall, calls: list[ModelCall]) -> list[ModelCall]:
    """Calls in the same role that answered a question of their own."""
    history = "\n".join(turn.text for turn in answering.sent)
    return [
        call
        for call in calls
        if len(words(call.reply.text)) > 1
        and call.system_prompt == answering.system_prompt
        and not contains(history, call.asked)
        and not contains(history, call.reply.text)
        and not contains(call.prompt, answering.asked)
        and not contains(call.prompt, answering.reply.text)
        and not _is_verdict(call.reply.text)
        and not _share_a_question(call.asked, answering.asked)
    ]


def _share_a_question(one: str, other: str) -> bool:
    return any(contains(other, question) for question in re.findall(r"[^\n:.?]{8,}\?", one))
