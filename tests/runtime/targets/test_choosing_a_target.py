import pytest

from tests.runtime.project import replying

FIXTURE = """
    import pytest

    @pytest.fixture
    def p2p_target():
        return lambda question: "68"
"""
BROKEN_FIXTURE = FIXTURE.replace('return lambda question: "68"', "raise RuntimeError('set up')")


def assert_stopped(result, message):
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert result.stderr.str().count(message) == 1
    assert "INTERNALERROR" not in result.stdout.str()
    assert "passed" not in result.stdout.str()


def test_no_target_stops_the_run_with_one_message(project):
    result = project.run()

    assert_stopped(result, "no target is set")
    result.stderr.fnmatch_lines(["*--p2p-target myapp.bot:answer*", "*--p2p-verify*", "*fixture*"])


def test_no_target_stops_xdist_with_the_same_message(project):
    assert_stopped(project.pytester.runpytest_subprocess("-n2"), "no target is set")


@pytest.mark.parametrize(
    "arguments", [["--collect-only"], ["--fixtures"], ["-k", "plain"], ["-m", "not p2p"]]
)
def test_a_run_that_asks_nothing_needs_no_target(project, arguments):
    project.write("test_plain.py", "def test_plain(): pass")

    assert project.run(*arguments).ret == pytest.ExitCode.OK


def test_a_suites_own_ask_app_fixture_is_left_alone(project):
    project.write("own/conftest.py", "import pytest\n@pytest.fixture\ndef ask_app(): return 1")
    project.write("own/test_own.py", "def test_own(ask_app): assert ask_app == 1")

    result = project.run("own")

    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("*= phoenix2pytest =*")


def test_the_ini_file_names_the_target(project):
    project.write("pytest.ini", "[pytest]\np2p_target = myapp:answer")
    project.write("myapp.py", replying("'68'"))

    project.run().assert_outcomes(passed=1)
    project.run("--p2p-replay").assert_outcomes(failed=1)


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="native TOML came with pytest 9")
def test_native_toml_takes_numbers(project):
    (project.path / "pytest.ini").unlink()
    project.write(
        "pyproject.toml", "[tool.pytest]\np2p_samples = 2\np2p_min_passes = 1\np2p_timeout = 30"
    )

    project.ask(replying("'65'", "'68'")).assert_outcomes(passed=1)


def test_the_fixture_outranks_the_ini_file(project):
    project.write("pytest.ini", "[pytest]\np2p_target = no_such_module:answer")
    project.write("conftest.py", FIXTURE)

    project.run().assert_outcomes(passed=1)


def test_the_command_line_keeps_the_fixture_from_being_set_up(project):
    project.write("conftest.py", BROKEN_FIXTURE)

    project.ask(replying("'68'")).assert_outcomes(passed=1)
    project.run("--p2p-replay").assert_outcomes(failed=1)


def test_a_fixture_covers_only_its_own_folder(project):
    project.write("other/conftest.py", FIXTURE)
    project.write("other/test_other.py", "def test_other(ask_app): assert ask_app('Hi') == '68'")

    project.run("other").assert_outcomes(passed=1)
    assert_stopped(project.run(), "no target is set")


def test_a_parametrized_fixture_tests_each_application(project):
    project.write(
        "conftest.py",
        """
        import pytest

        @pytest.fixture(params=["65", "68"])
        def p2p_target(request):
            return lambda question: request.param
        """,
    )

    project.run().assert_outcomes(passed=1, failed=1)


def test_a_fixture_that_returns_nothing_is_an_error(project):
    project.write("conftest.py", FIXTURE.replace("return ", ""))

    result = project.run()

    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*must return the function to call or a URL, not NoneType*"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--p2p-target myapp", "neither package.module:function nor a URL"),
        ("--p2p-target shop.bot:answer", "there is no module shop"),
        ("--p2p-target myapp:answr", "Did you mean 'answer'?"),
        ("--p2p-target myapp:LIMIT", "is not a function but int"),
        ("--p2p-target myapp:needs_user", "no value for its parameter 'user'"),
        ("--p2p-target myapp:no_question", "no first parameter for the question"),
        ("--p2p-target broken:answer", "No module named 'not_installed'"),
        ("--p2p-target ftp://127.0.0.1/chat", "not a valid URL"),
        ("--p2p-target myapp:answer --p2p-replay", "--p2p-target and --p2p-replay each say"),
        ("-o p2p_target=myapp:answer -o p2p_model=openai/x", "p2p_target and p2p_model each say"),
        ("--p2p-model nowhere/x", "nowhere/x"),
        ("--p2p-replay --p2p-samples 0", "--p2p-samples must be a whole number"),
        ("--p2p-replay -o p2p_samples=0", "--p2p-samples must be a whole number"),
        ("--p2p-replay --p2p-min-passes 2", "--p2p-samples is only 1"),
        ("--p2p-replay --p2p-timeout soon", "--p2p-timeout must be a number"),
        ("--p2p-replay --p2p-timeout inf", "--p2p-timeout must be a number"),
        ("-o p2p_replay=perhaps", "p2p_replay: "),
    ],
)
def test_a_mistake_in_the_options_is_one_message(project, arguments, message):
    project.write("broken.py", "import not_installed")
    project.write(
        "myapp.py",
        """
        LIMIT = 3
        def answer(question): return "68"
        def needs_user(question, user): return "68"
        def no_question(): return "68"
        """,
    )

    assert_stopped(project.run(*arguments.split()), message)


def test_a_method_can_be_the_target(project):
    project.write("shop/bot.py", "class Bot:\n    def ask(self, text): return '68'\nbot = Bot()")

    project.run("--p2p-target", "shop.bot:bot.ask").assert_outcomes(passed=1)
