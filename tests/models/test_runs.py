"""A whole run, with a model that fails part-way."""

import json

from phoenix2pytest import generate
from tests.models.script import REFUND, changed, scripted
from tests.models.server import error


def test_an_exhausted_quota_keeps_finished_tests_and_the_next_run_does_the_rest(
    server, provider, tmp_path
):
    traces = [changed(user_prompt=f"{name}: {REFUND.user_prompt}") for name in "ABCDEF"]
    rows = tmp_path / "rows.json"
    rows.write_text(json.dumps([trace.model_dump() for trace in traces]))
    capable, no_quota = scripted(), error(429, "insufficient_quota")

    def run():
        server.requests.clear()
        report = generate(from_file=rows, out=tmp_path / "made", engine=provider, concurrency=1)
        return report.exit_status(), [case.status for case in report.cases], len(server.requests)

    server.respond = lambda request: capable(request) if len(server.requests) <= 4 else no_quota
    assert run() == (1, ["written"] * 2 + ["skipped"] * 4, 5)

    server.respond = capable
    assert run() == (0, ["kept"] * 2 + ["written"] * 4, 8)
    assert run() == (0, ["kept"] * 6, 0)
