"""The options. Each command imports what it needs itself, so that --help stays quick."""

# ruff: noqa: B008 - Typer takes an option's description as the parameter's default

import atexit
import gc
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import typer

import phoenix2pytest
from phoenix2pytest.errors import P2PError, UsageError

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _option(usage: str, help: str, default: Any = None, **more: Any) -> Any:
    """`usage` is the flag and what it takes: `--limit N`."""
    flag, _, metavar = usage.partition(" ")
    return typer.Option(default, flag, metavar=metavar or " ", help=help, **more)


_read = partial(_option, rich_help_panel="Which failures to read")
_write = partial(_option, rich_help_panel="What to write")
_ask = partial(_option, rich_help_panel="Which model to ask, if any")
_say = partial(_option, rich_help_panel="What you say of --case, with no questions asked")
Text = str | None
Texts = list[str] | None
Flag = bool | None


@app.callback(invoke_without_command=True)
def generate(
    context: typer.Context,
    project: Text = _read("--project NAME", "The Phoenix project that has them."),
    from_file: Texts = _read("--from-file FILE", "JSON, CSV, Excel or Parquet. - reads stdin."),
    labels: Texts = _read(
        "--label LABEL", "Only this label, such as hallucination or 'quality:*'."
    ),
    columns: Texts = _read("--column FIELD=HEADING", "Name a column, as in llm_output=Reply."),
    span_ids: Texts = _read("--span ID", "Only this span, by its id or link."),
    trace_ids: Texts = _read("--trace ID", "Only this trace, by its id or link."),
    since: Text = _read("--since AGE", "Only recent ones: 12h, 7d or 2026-05-01."),
    limit: int | None = _read("--limit N", "At most this many."),
    endpoint: Text = _read("--endpoint URL", "Phoenix's address, if not PHOENIX_ENDPOINT."),
    out: Path | None = _write("--out DIR", "The tests' folder, if not generated_tests."),
    dry_run: Flag = _write("--dry-run", "Show what would change, and write no test."),
    refresh: Flag = _write("--refresh", "Also redo or remove tests that are out of date."),
    known_failing: Flag = _write("--known-failing", "Mark new tests as expected to fail."),
    report: Text = _write("--report FILE", "Save what became of each failure, as JSON."),
    strict: Flag = _write("--strict", "Exit with 3 if any failure gets no test."),
    annotate: Flag = _write("--annotate", "Note each test on its span in Phoenix."),
    model: Text = _ask("--model PROVIDER/MODEL", "Reads the notes that are not plain."),
    engine: Text = _ask("--engine NAME", "auto (the default), gemini, openai, or rules for none."),
    extractor_model: Text = _ask("--extractor-model ID", "Another model to say what went wrong."),
    synthesiser_model: Text = _ask("--synthesiser-model ID", "Another model to propose checks."),
    base_url: Text = _ask("--base-url URL", "The address of the model's server."),
    concurrency: int | None = _ask("--concurrency N", "How many calls to make at a time."),
    model_timeout: float | None = _ask("--model-timeout SECONDS", "How long to wait for a model."),
    judge: Flag = _ask("--judge/--no-judge", "Whether tests may ask a model to grade a reply."),
    judge_model: Text = _ask("--judge-model PROVIDER/MODEL", "Another model to do the grading."),
    version: Flag = _option("--version", "Show the version and exit."),
) -> None:
    """Turn failures into pytest tests.

    A failure is a reply that your team labelled bad in Arize Phoenix, with a note on what is right.
    Try `phoenix2pytest demo` first. Repeat an option to give several files, labels, columns or ids.
    """
    if version:
        typer.echo(f"phoenix2pytest {phoenix2pytest.__version__}")
        return
    with _errors_as_messages():
        if not (subcommand := context.invoked_subcommand):
            from phoenix2pytest.cli.generation import run

            raise typer.Exit(run(**_given(context)))
        if _given(context):
            raise UsageError(f"Options go after `{subcommand}`: see `{subcommand} --help`.")


@app.command()
def review(
    context: typer.Context,
    case: Text = _option("--case ID", "Only this failure: its case id, span id or row id."),
    out: Path | None = _option("--out DIR", "The tests' folder, if not that of the last run."),
    right: Texts = _say("--right TEXT", "The test must pass on this reply. - reads stdin."),
    wrong: Texts = _say("--wrong TEXT", "The test must fail on this reply. - reads stdin."),
    the_answer_is: Texts = _say("--answer-is TEXT", "A right reply gives this answer."),
    must_say: Texts = _say("--must-say TEXT", "A right reply has this phrase."),
    must_not_say: Texts = _say("--must-not-say TEXT", "A right reply avoids this phrase."),
    must_call: Texts = _say("--must-call TOOL", "It calls TOOL, or TOOL(name=value)."),
    must_not_call: Texts = _say("--must-not-call TOOL", "It does not make this call."),
    must_decline: Flag = _say("--must-decline", "It declines the request."),
    must_help: Flag = _say("--must-help", "It does not refuse."),
    accept: Flag = _say("--accept", "The test is right. Other options then add to it."),
    no_failure: Flag = _say("--no-failure", "The recorded reply was fine, and needs no test."),
    model: Text = _ask("--model PROVIDER/MODEL", "The model for what no exact check can tell."),
    engine: Text = _ask("--engine NAME", "With rules, no model is asked."),
    base_url: Text = _ask("--base-url URL", "The address of the model's server."),
) -> None:
    """Say what a right reply does, for failures with no test and tests that are wrong."""
    with _errors_as_messages():
        from phoenix2pytest.cli.review import run

        raise typer.Exit(run(**_given(context)))


@app.command()
def demo(out: Path | None = _option("--out DIR", "Keep the tests in this new folder.")) -> None:
    """See it work, with no server and no key."""
    with _errors_as_messages():
        from rich.console import Console

        from phoenix2pytest.demo.run import run_demo

        raise typer.Exit(run_demo(Console(), out))


@app.command()
def serve(
    host: str = _option("--host ADDRESS", "The address to listen on.", "127.0.0.1"),
    port: int = _option("--port N", "The port.", 8000, envvar="PORT", min=0, max=65535),
) -> None:
    """Serve a web page on which people review failures and download tests."""
    with _errors_as_messages():
        try:
            from phoenix2pytest.web import serve

            serve(host, port)
        except ModuleNotFoundError as error:  # it says which extra to install
            raise P2PError(str(error)) from None
        except SystemExit:  # uvicorn has said why, and its status 3 means something else here
            raise P2PError(f"Cannot listen on {host}:{port}. Try another --port.") from None


@app.command()
def upload(
    folder: Path = typer.Argument(Path(), help="Where pytest ran.", exists=True, file_okay=False),
    endpoint: Text = _option("--endpoint URL", "Phoenix's address, if not PHOENIX_ENDPOINT."),
) -> None:
    """Send Phoenix the test results that a pytest run could not deliver."""
    from phoenix2pytest.cli.terminal import say
    from phoenix2pytest.runtime.recording.unsent import upload
    from phoenix2pytest.settings import load_environment

    with _errors_as_messages():
        load_environment()
        receipts = upload(folder.absolute(), endpoint)
    say("\n".join(receipt.line() for receipt in receipts) or "No results are waiting to be sent.")
    raise typer.Exit(1 if any(receipt.problem for receipt in receipts) else 0)


def _given(context: typer.Context) -> dict[str, Any]:
    """The options that were typed, by the keywords of the function that does the job."""
    return {name: value for name, value in context.params.items() if value not in (None, (), [])}


@contextmanager
def _errors_as_messages() -> Iterator[None]:
    try:
        yield
    except P2PError as error:
        from phoenix2pytest.cli.terminal import complain

        complain(str(error))
        raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None
    except KeyboardInterrupt:
        typer.echo("Interrupted. Finished work is kept: run again to do the rest.", err=True)
        raise typer.Exit(130) from None


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a trace may be in any script
    gc.set_threshold(50_000)  # little that a run makes is garbage before it ends
    atexit.register(gc.freeze)  # Python's last collection would take a tenth of a short run
    sys.setswitchinterval(0.0005)  # or the threads that read Phoenix wait for every import
    # httpx does without its own command, which takes two thirds of the time to import it.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    app(prog_name="phoenix2pytest")
