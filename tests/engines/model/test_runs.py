"""Whole runs: choosing a model, and making a small quota go far."""

import itertools

import pytest

from phoenix2pytest import generate
from phoenix2pytest.errors import UsageError
from tests.llm.script import REFUND, changed, scripted
from tests.llm.server import error
from tests.pipeline.helpers import FROM_FILE, command, save, statuses


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def failures(count):
    return [changed(user_prompt=f"Case {n}: {REFUND.user_prompt}") for n in range(count)]


def run_on_quota(server, quota, traces, **options):
    capable, calls = scripted(), itertools.count(1)
    no_quota = error(429, "insufficient_quota")
    server.respond = lambda request: capable(request) if next(calls) <= quota else no_quota
    return generate(traces=traces, **options)


def test_an_answer_that_was_paid_for_is_kept_for_the_next_run(server, provider, tmp_path):
    def run(quota):
        report = run_on_quota(server, quota, failures(4), engine=provider, concurrency=1)
        return report.exit_status(), statuses(report), report.usage.calls

    assert run(5) == (1, ["written"] * 2 + ["skipped"] * 2, 5)
    assert run(99) == (0, ["kept"] * 2 + ["written"] * 2, 3)
    assert run(0) == (0, ["kept"] * 4, 0)
    assert not list(tmp_path.glob("generated_tests/unfinished/*"))


def test_twenty_calls_a_day_finish_forty_failures_in_four_days(server):
    traces = [*failures(40), changed(ideal_behavior="should be 68")]

    days = [run_on_quota(server, 20, traces, engine="openai") for _ in range(5)]

    first = statuses(days[0])
    assert first[:6] == ["written"] * 6
    assert first[-1] == "written"
    # A call that was under way when the quota ran out may be lost.
    assert sum(day.usage.calls for day in days) == 80
    assert "skipped" not in statuses(days[-1])


@pytest.mark.parametrize(
    ("options", "is_gemini", "model"),
    [
        ({"model": "openai/org/m"}, False, "org/m"),
        ({"model": "gemini/m"}, True, "m"),
        ({"model": "m"}, True, "m"),
        ({"engine": "openai", "model": "anthropic/m"}, False, "anthropic/m"),
    ],
)
def test_the_model_may_name_its_provider(server, options, is_gemini, model):
    server.respond = scripted()

    generate(traces=[REFUND], **options)

    assert {(request.is_gemini, request.model) for request in server.requests} == {
        (is_gemini, model)
    }


def test_the_flag_outranks_the_tables_engine_and_can_turn_the_judge_off(server, tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[tool.phoenix2pytest]\nengine = "rules"\njudge = true'
    )
    server.respond = scripted()
    save(REFUND)

    result = command(*FROM_FILE, "--model", "openai/m", "--no-judge")

    assert "(m), with no judge" in result.stdout
    assert result.exit_code == 0


def test_a_mistyped_provider_is_an_error():
    with pytest.raises(UsageError, match="anthropic"):
        generate(traces=[REFUND], model="antropic/m")


def test_a_skip_names_the_flag_for_a_key_that_is_set(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "never-sent")

    assert "add --model anthropic/" in generate(traces=[REFUND]).notices[0]
    assert not generate(traces=[changed(ideal_behavior="should be 68")]).notices
