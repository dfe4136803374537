"""A failure, and what a capable model would say about it."""

from phoenix2pytest.engines import EngineSettings, choose_engines
from phoenix2pytest.prove import proven_test
from phoenix2pytest.schema import Trace

REFUND = Trace(
    user_prompt="I paid $80 and there is a 15% restocking fee. What do I get back?",
    llm_output="After the fee, you get $65 back.",
    failure_mode="wrong_reasoning",
    ideal_behavior="Should be 68.",
)
EXTRACTION = {
    "failure_mode": "wrong_reasoning",
    "evidence": "you get $65 back",
    "expected_behavior": "It takes 15% of the price off.",
    "assertion_strategy": "answer_must_be_exact",
    "key_strings_to_exclude": ["65"],
    "key_patterns_required": [],
}


def check(function, *arguments, expect="true", value=0, **options):
    named = [{"name": name, "value": text} for name, text in options.items()]
    return {
        "function": function,
        "arguments": list(arguments),
        "options": named,
        "expect": expect,
        "value": value,
    }


def proposal(*checks, **changes):
    return {
        "good_replies": ["$68.", "It is not $65: your refund is $68."],
        "bad_replies": ["Your refund comes to 65 dollars."],
        "name": "refund after restocking fee",
        "strategy": "answer_must_be_exact",
        "checks": list(checks) or [check("answer_is", "68")],
        **changes,
    }


def scripted(*proposals, **extraction):
    """Gives the proposals in turn, and then repeats the last."""
    proposals = proposals or [proposal()]

    def respond(request):
        if request.wants == "ExtractorResponse":
            return EXTRACTION | extraction
        return proposals[min(len(request.turns) // 2, len(proposals) - 1)]

    return respond


def run(engine, trace=REFUND, details=None, **settings):
    with choose_engines(engine, EngineSettings(**settings)) as chosen:
        return proven_test(trace, chosen.engines, details), chosen


def changed(trace=REFUND, **changes):
    return trace.model_copy(update=changes)
