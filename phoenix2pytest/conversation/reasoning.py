"""What a model writes to itself inside its text, and the user never sees."""

import re

_TAG = r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reasoning|scratchpad|inner_monologue)"
_MARKS = (
    (rf"<(?P<tag>{_TAG})>", "</(?P=tag)>"),
    (r"\[THINK\]", r"\[/THINK\]"),
    ("◁think▷", "◁/think▷"),
    (r"<\|(?:begin_of_thought|START_THINKING)\|>", r"<\|(?:end_of_thought|END_THINKING)\|>"),
    (r"<\|channel>thought", r"<channel\|>"),
)
# Reasoning that is never closed used up the model's tokens, so there is no answer after it.
_LEADING = re.compile(
    "|".join(rf"\s*{start}.*?(?:{end}|\Z)" for start, end in _MARKS), re.DOTALL | re.IGNORECASE
)
# Some chat templates write the opening tag themselves. A tag in mid-line is quoted.
_UNOPENED = re.compile(
    r"(?:(?!<think>|```).)*?(?:^</think>|</think>[ \t]*$)", re.DOTALL | re.MULTILINE
)
_LATER = re.compile(r"```.*?(?:```|\Z)|^(<(think|thinking)>.*?</\2>\s*)", re.DOTALL | re.MULTILINE)
_HARMONY_START = ("<|channel|>", "<|start|>")
_HARMONY_FINAL = re.compile(r"<\|channel\|>final.*?<\|message\|>(.*?)(?:<\|\w+\|>|\Z)", re.DOTALL)
_THOUGHTS = re.compile(r"\A(Thought:.*?^Answer:|(.*?^)?Final Answer:)\s*", re.DOTALL | re.MULTILINE)


def without_reasoning(text: str) -> str:
    if text.lstrip().startswith(_HARMONY_START):
        return "".join(_HARMONY_FINAL.findall(text)).strip()
    while thought := _LEADING.match(text):
        text = text[thought.end() :]
    if "</think" in text:
        text = text[thought.end() :] if (thought := _UNOPENED.match(text)) else text
        text = _LATER.sub(lambda found: "" if found[1] else found[0], text)
    return text.strip()


def final_answer(text: str) -> str:
    """What an agent that thinks and acts in plain text (ReAct) passes on to the user."""
    return _THOUGHTS.sub("", text)
