import pytest

from phoenix2pytest.conversation.reasoning import without_reasoning


@pytest.mark.parametrize(
    "text",
    [
        "<think>65?</think>\n68",
        "<thinking>65?</thinking><reasoning>No.</reasoning> 68",
        "<seed:think>65?</seed:think>68",
        "The template opened the tag. 65?\n</think>\n\n68",
        "[THINK]65?[/THINK]68",
        "◁think▷65?◁/think▷68",
        "<|channel|>analysis<|message|>65?<|end|><|start|>assistant<|channel|>final<|message|>68",
        "68\n<think>Or 65?</think>",
    ],
)
def test_reasoning_is_dropped(text):
    assert without_reasoning(text) == "68"


def test_reasoning_that_never_ends_leaves_no_answer():
    assert without_reasoning("<think>It may be 68, or") == ""


@pytest.mark.parametrize(
    "text",
    [
        "The model wraps thoughts in <think> and </think> tags.",
        "Split the text at </think> to drop them.",
        "For example:\n```\n<think>Hm</think>\n```",
        "<reason>Out of stock</reason>",
    ],
)
def test_a_reply_about_the_tags_stays_whole(text):
    assert without_reasoning(text) == text
