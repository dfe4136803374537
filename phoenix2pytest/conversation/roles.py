"""The part that each model call plays in a pipeline: answering, helping or judging."""

import re

from phoenix2pytest.conversation.calls import ModelCall
from phoenix2pytest.conversation.reasoning import final_answer
from phoenix2pytest.conversation.spans import SpanTree
from phoenix2pytest.conversation.texts import contains, same_reply, words
from phoenix2pytest.conversation.values import as_dict, as_text, fields, plain_name

STEP_KINDS = {"RETRIEVER", "RERANKER", "EMBEDDING", "TOOL", "GUARDRAIL", "EVALUATOR", "PROMPT"}
_VERDICT = re.compile(
    r"\W*((verdict|score|grade|rating|label)\s*[:=].*|(un|not )?(safe|grounded|faithful|relevant)"
    r"|pass(ed)?|fail(ed)?|allow(ed)?|block(ed)?|approved?|(in)?valid|(in)?correct|factual|ok)"
    r"\W*(\n.*)?",
    re.IGNORECASE | re.DOTALL,
)
_VERDICT_KEY = re.compile(r"verdict|score|grade|rating|safe|flagged|passed|grounded|violat|toxic")
_ASKS_FOR_A_COMMENT = re.compile(
    r"\b(judge|grade[r]?|evaluat\w+|moderat\w+|classif\w+|a (\S+ ){0,2}title|title (for|this)"
    r"|follow-up questions|ask next|(rate|score|check|verify|review|summari[sz]e) (whether|if|"
    r"th\w+ (\w+ ){0,2}(answer|reply|response|conversation|exchange)))\b",
    re.IGNORECASE,
)
_NAMES_A_STEP = re.compile(
    r"\b(plan(ner)?\b|translat|rewrit|rephras|revis|improv|refin|analy[sz]|research)", re.IGNORECASE
)
_SPEAKS_OF_A_REPLY = re.compile(r"\W*the (reply|response|assistant)\b", re.IGNORECASE)


def final_call(tree: SpanTree, calls: list[ModelCall]) -> ModelCall | None:
    """The last call that answers, passing over helpers, guardrails and judges."""
    choices = [call for call in calls if not is_helper(tree, call)] or calls
    choices = [call for call in choices if not is_verdict(call.reply.text)] or choices
    answers: list[ModelCall] = []
    for call in choices:
        if not _reviews(tree, call, answers):
            answers.append(call)
    choices = [c for c in answers if not any(_is_side_task(c, other) for other in answers)]
    return max(reversed(choices), key=lambda call: call.span.end, default=None)


def is_helper(tree: SpanTree, call: ModelCall) -> bool:
    return any(span.kind in STEP_KINDS for span in tree.lineage(call.span))


def is_verdict(text: str) -> bool:
    keys = [plain_name(key) for key in as_dict(text)]
    if keys:
        return any(map(_VERDICT_KEY.search, keys)) and not {"answer", "reply"} & set(keys)
    return bool(_VERDICT.fullmatch(text))


def _reviews(tree: SpanTree, call: ModelCall, before: list[ModelCall]) -> bool:
    """Whether the call comments on an earlier call's answer, and does not build on it."""
    quoted = [earlier for earlier in before if _is_put_to(call, earlier)]
    if any(_ASKS_FOR_A_COMMENT.search(_instructions(call, earlier)) for earlier in quoted):
        return True
    if len(quoted) != 1:
        return False
    [earlier] = quoted
    if not (call.reply.text or call.span.failed) or _is_a_step(tree, earlier, call):
        return False
    if _SPEAKS_OF_A_REPLY.match(call.reply.text):
        return True
    return all(_leaves_the_subject(call.reply.text, other) for other in before)


def _is_a_step(tree: SpanTree, earlier: ModelCall, call: ModelCall) -> bool:
    """Whether the earlier reply looks like a plan, a query or a draft for the call to work from."""
    between = (span for span in tree.spans if earlier.span.start < span.start < call.span.start)
    return (
        not earlier.reply.text.endswith((".", "!", "?"))
        or any(span.kind in ("TOOL", "RETRIEVER") for span in between)
        or bool(_NAMES_A_STEP.search(f"{earlier.system_prompt} {_instructions(call, earlier)}"))
    )


def _is_put_to(call: ModelCall, earlier: ModelCall) -> bool:
    """Whether the call gets the earlier one's answer as material, and not as a turn of its chat."""
    answer = earlier.reply.text
    is_a_rewritten_question = answer.endswith("?") and not re.search(r"[.!]\s", answer)
    if not answer or is_a_rewritten_question:
        return False
    if call.system_prompt != earlier.system_prompt or contains(call.asked, "the user"):
        return any(contains(turn.text, answer) for turn in call.sent)
    return contains(call.prompt, answer)


def _leaves_the_subject(reply: str, earlier: ModelCall) -> bool:
    """A better answer has words of the question or the draft; an extract, words of the draft."""
    said = set(words(reply)) - {"true", "false"}
    is_extract = len(said) <= 2 or as_dict(reply)
    subject = words(earlier.reply.text if is_extract else f"{earlier.asked} {earlier.reply.text}")
    return not any(w in said for w in subject if len(w) > 3 or w.isdigit())


def _is_side_task(call: ModelCall, other: ModelCall) -> bool:
    """Whether the call titles or classifies the question that the other answers at length."""
    return (
        0 < len(call.reply.text) < len(other.reply.text)
        and not same_role(call, other)
        and contains(call.prompt, other.asked)
        and not contains(call.prompt, other.reply.text)
        and _ASKS_FOR_A_COMMENT.search(_instructions(call, other)) is not None
        and _ASKS_FOR_A_COMMENT.search(other.system_prompt) is None
    )


def _instructions(call: ModelCall, other: ModelCall) -> str:
    """What the call was told, less what it quotes from the other."""
    told = f"{call.system_prompt}\n{call.asked}"
    return told.replace(other.reply.text, "").replace(other.asked, "")


def source_of(tree: SpanTree, text: str, calls: list[ModelCall]) -> ModelCall | None:
    """The call whose reply became the text that the user saw."""

    def said(call: ModelCall) -> list[str]:
        arguments = [made.arguments for _, made in call.reply.calls]
        values = [item for _, item in fields(arguments) if isinstance(item, str)]
        return [call.reply.text, final_answer(call.reply.text), *values, *map(as_text, arguments)]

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
        and not is_verdict(call.reply.text)
        and not _share_a_question(call.asked, answering.asked)
    ]


def _share_a_question(one: str, other: str) -> bool:
    return any(contains(other, question) for question in re.findall(r"[^\n:.?]{8,}\?", one))
