def test_an_async_function_runs_on_the_loop_of_its_anyio_fixture(project):
    project.write(
        "conftest.py",
        """
        import asyncio

        import pytest

        @pytest.fixture
        def anyio_backend():
            return "asyncio"

        @pytest.fixture
        async def p2p_target(anyio_backend):
            loop = asyncio.get_running_loop()

            async def answer(question):
                assert asyncio.get_running_loop() is loop
                return "68"

            return answer
        """,
    )

    project.pytester.runpytest_subprocess("-p", "no:asyncio").assert_outcomes(passed=1)
