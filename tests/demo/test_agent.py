from phoenix2pytest import generate
from phoenix2pytest.demo import agent


def test_the_agent_goes_from_red_to_green_and_refunds_nothing(pytester):
    traces = [failure.trace for failure in agent.failures()]
    generate("demo", traces=traces, out=pytester.path / "suite", engine="rules")

    def run(version):
        target = f"--p2p-target={agent.__name__}:{version}"
        return pytester.runpytest_inprocess("-p", "no:asyncio", target)

    run("buggy").assert_outcomes(failed=2)
    run("mended").assert_outcomes(passed=2)
    assert agent.REFUNDED == []
    assert "68" not in agent.mended(agent.HOW_MUCH)  # the real data has moved on
