"""Finding the frameworks. The adapters themselves are tested in tests/runtime/tools/agents."""

import pytest

APP = "def answer(question):\n    import {}\n    return '68'"


def run(project, module, source, *options):
    project.write(module.replace(".", "/") + ".py", source)
    project.write("myapp.py", APP.format(module))
    # In a process of its own, since an adapter stays for good.
    return project.pytester.runpytest_subprocess("--p2p-target=myapp:answer", *options)


def test_an_application_may_have_a_package_named_agents(project):
    run(project, "agents.agent", "class AgentBase: ...").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("options", "outcome"), [([], "errors"), (["--p2p-live-tools=*"], "passed")]
)
def test_a_version_that_the_adapter_does_not_fit_runs_only_on_request(project, options, outcome):
    result = run(project, "langchain_core.tools.base", "class BaseTool: ...", *options)

    result.assert_outcomes(**{outcome: 1})
    assert ("cannot be intercepted" in result.stdout.str()) == (outcome == "errors")
