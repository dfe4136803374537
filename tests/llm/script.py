"""A failure whose note only a model can read, and what a capable model would say about it."""

from phoenix2pytest.engines import EngineSettings, choose_engines
from phoenix2pytest.pipeline import run_pipeline
from phoenix2pytest.read.failures import Failure, Reading
from phoenix2pytest.redact import Redactor
from phoenix2pytest.schema import Trace
from phoenix2pytest.write import Suite

REFUND = Trace(
    user_prompt="I paid $80 and there is a 15% restocking fee. What do I get back?",
    llm_output="After the fee, you get $65 back.",
    failure_mode="wrong_reasoning",
    ideal_behavior="It mixed up the percentage and the dollars, somehow.",
)


def written(*texts):
    return [{"tool_calls": [], "text": text} for text in texts]


EXTRACTION = {
    "reasoning": "15% of 80 is 12.",
    "is_clear": True,
    "failure_mode": "wrong_reasoning",
    "evidence": "you get $65 back",
    "expected_behavior": "It takes 15% of the price off.",
    "name": "refund after restocking fee",
    "right_replies": written("$68.", "It is not $65: your refund is $68."),
    "wrong_replies": written("Your refund comes to 65 dollars."),
    "assertion_strategy": "answer_must_be_exact",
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


def slots(*checks, sufficient=True):
    return {"checks": list(checks), "sufficient": sufficient}


def grades(request, passes=lambda text: "68" in text):
    return {
        "grades": [
            {
                "reply": one["reply"],
                "reason": "So.",
                "verdict": ["fail", "pass"][passes(one["text"])],
            }
            for one in request.data["replies"]
        ]
    }


def scripted(*answers, judge=grades, **extraction):
    """The synthesiser gives its answers in turn, and then repeats the last."""
    answers = answers or [slots(check("answer_is", "68"))]

    def respond(request):
        if request.wants == "ExtractorResponse":
            return EXTRACTION | extraction
        if request.wants == "Grades":
            return judge(request)
        return answers[min(len(request.turns) // 2, len(answers) - 1)]

    return respond


def run(engine, trace=REFUND, **settings):
    """The failure's row, and the report."""
    with choose_engines(engine, EngineSettings(**settings)) as engines:
        report = run_pipeline(Reading([Failure("one", trace)]), Suite(), engines, Redactor())
    return report.cases[0], report


def changed(trace=REFUND, **changes):
    return trace.model_copy(update=changes)
