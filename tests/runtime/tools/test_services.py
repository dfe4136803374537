"""An HTTP service gets the date and a session, and its tools are out of sight."""


def test_the_body_may_name_the_date_and_the_session(project, service):
    service.answers({"answer": "68"})
    project.case(time="2024-02-29T09:30:00Z")
    body = '--p2p-http-body={"q": "$question", "at": "$now", "session": "$session_id"}'

    project.run(f"--p2p-target={service.url}", body, "--p2p-samples=2").assert_outcomes(passed=1)

    assert {each["at"] for each in service.bodies} == {"2024-02-29T09:30:00Z"}
    assert len({each["session"] for each in service.bodies}) == 2


def test_plain_functions_say_nothing_of_a_services_calls(project, service):
    project.write("shop_tools.py", "def refund(): ...")
    project.write(
        "suite/test_it.py",
        """
        from phoenix2pytest import checks

        def test_it(ask_app):
            assert not checks.calls_tool(ask_app("Well?"), "refund")
        """,
    )

    project.run(f"--p2p-target={service.url}", "--p2p-tools=shop_tools").assert_outcomes(errors=1)
