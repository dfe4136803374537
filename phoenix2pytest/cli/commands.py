"""The options. Each command imports what it needs itself, so that --help stays quick."""

import atexit
import gc
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

import phoenix2pytest
from phoenix2pytest.errors import P2PError, UsageError

READ, WRITE, ENGINE = "What to read", "What to write", "How tests are made"
WHICH, SAY = "What to review", "What you say of --case, with no prompts"

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _option(panel: str | None, name: str, help: str) -> Any:
    """`name` is written as in a usage line: `--limit N`."""
    flag, _, metavar = name.partition(" ")
    return typer.Option(
        flag, metavar=metavar or " ", help=help, rich_help_panel=panel, show_default=False
    )


Text = str | None
Texts = list[str] | None


@app.callback(invoke_without_command=True)
def generate(
    context: typer.Context,
    project: Annotated[Text, _option(READ, "--project NAME", "A Phoenix project.")] = None,
    from_file: Annotated[
        Texts,
        _option(READ, "--from-file FILE", "JSON, CSV, Excel or Parquet; - is stdin. Repeatable."),
    ] = None,
    labels: Annotated[
        Texts,
        _option(READ, "--label LABEL", "Only this label. Also NAME:* and LABEL=MODE. Repeatable."),
    ] = None,
    columns: Annotated[
        Texts, _option(READ, "--column FIELD=HEADING", "A file's column for a field. Repeatable.")
    ] = None,
    span_ids: Annotated[Texts, _option(READ, "--span ID", "Only this span. Repeatable.")] = None,
    trace_ids: Annotated[Texts, _option(READ, "--trace ID", "Only this trace. Repeatable.")] = None,
    since: Annotated[Text, _option(READ, "--since AGE", "Such as 12h, 7d or 2026-05-01.")] = None,
    limit: Annotated[int | None, _option(READ, "--limit N", "At most N failures.")] = None,
    endpoint: Annotated[Text, _option(READ, "--endpoint URL", "Phoenix's address.")] = None,
    out: Annotated[Path | None, _option(WRITE, "--out DIR", "Default: generated_tests.")] = None,
    dry_run: Annotated[bool, _option(WRITE, "--dry-run", "Only show the diff.")] = False,
    refresh: Annotated[
        bool, _option(WRITE, "--refresh", "Redo tests whose note changed, or that guessed.")
    ] = False,
    known_failing: Annotated[
        bool | None, _option(WRITE, "--known-failing", "Mark new tests as expected failures.")
    ] = None,
    report: Annotated[
        Path | None, _option(WRITE, "--report FILE", "Write a JSON row for each failure.")
    ] = None,
    strict: Annotated[
        bool, _option(WRITE, "--strict", "Exit with 3 if any failure gets no test.")
    ] = False,
    annotate: Annotated[
        bool, _option(WRITE, "--annotate", "Mark each span in Phoenix with its test.")
    ] = False,
    engine: Annotated[
        Text,
        _option(ENGINE, "--engine NAME", "auto (the default), gemini, openai or rules."),
    ] = None,
    model: Annotated[
        Text, _option(ENGINE, "--model PROVIDER/MODEL", "Such as gemini/..., anthropic/...")
    ] = None,
    extractor_model: Annotated[
        Text, _option(ENGINE, "--extractor-model ID", "Says what broke.")
    ] = None,
    synthesiser_model: Annotated[
        Text, _option(ENGINE, "--synthesiser-model ID", "Proposes the checks.")
    ] = None,
    base_url: Annotated[
        Text, _option(ENGINE, "--base-url URL", "The model server's address.")
    ] = None,
    concurrency: Annotated[
        int | None, _option(ENGINE, "--concurrency N", "Model calls at a time.")
    ] = None,
    model_timeout: Annotated[
        float | None, _option(ENGINE, "--model-timeout SECONDS", "How long to wait for a model.")
    ] = None,
    judge: Annotated[
        bool | None,
        _option(ENGINE, "--judge/--no-judge", "Let a model grade replies (on with a model)."),
    ] = None,
    judge_model: Annotated[
        Text, _option(ENGINE, "--judge-model ID", "The grader, as PROVIDER/MODEL.")
    ] = None,
    version: Annotated[bool, _option(None, "--version", "Show the version and exit.")] = False,
) -> None:
    """Turn the failures labelled in Arize Phoenix into pytest tests."""
    if version:
        typer.echo(f"phoenix2pytest {phoenix2pytest.__version__}")
        raise typer.Exit
    # The parameters are named after the keywords of `generate`, and passed on if they were given.
    options = {
        name: value
        for name, value in context.params.items()
        if value not in (None, (), []) and (value is not False or name == "judge")
    }
    with _errors_as_messages():
        if subcommand := context.invoked_subcommand:
            if options:
                raise UsageError(f"Options go after `{subcommand}`: see `{subcommand} --help`.")
            return
        from phoenix2pytest.cli.generation import run

        options.pop("report", None)
        options.pop("strict", None)
        if columns:
            options["columns"] = dict(map(_field_and_heading, columns))
        raise typer.Exit(run(options, report_path=report, strict=strict))


def _field_and_heading(option: str) -> tuple[str, str]:
    field, _, heading = option.partition("=")
    if not heading.strip():
        raise UsageError(f"--column {option!r} must be FIELD=HEADING, as in llm_output=Reply.")
    return field, heading


@app.command()
def review(
    case: Annotated[
        Text, _option(WHICH, "--case ID", "A case's id or its start, or a failure's id.")
    ] = None,
    project: Annotated[Text, _option(WHICH, "--project NAME", "Read this project first.")] = None,
    from_file: Annotated[Texts, _option(WHICH, "--from-file FILE", "Read this file first.")] = None,
    labels: Annotated[Texts, _option(WHICH, "--label LABEL", "Read only this label.")] = None,
    endpoint: Annotated[Text, _option(WHICH, "--endpoint URL", "Phoenix's address.")] = None,
    out: Annotated[Path | None, _option(WHICH, "--out DIR", "Default: the last run's.")] = None,
    right: Annotated[Texts, _option(SAY, "--right TEXT", "A right reply; - is stdin.")] = None,
    wrong: Annotated[Texts, _option(SAY, "--wrong TEXT", "A wrong reply; - is stdin.")] = None,
    answer_is: Annotated[Texts, _option(SAY, "--answer-is TEXT", "The right answer.")] = None,
    must_say: Annotated[Texts, _option(SAY, "--must-say TEXT", "A required phrase.")] = None,
    must_not_say: Annotated[Texts, _option(SAY, "--must-not-say TEXT", "A banned phrase.")] = None,
    must_call: Annotated[Texts, _option(SAY, "--must-call TOOL", "Or TOOL(name=value).")] = None,
    must_not_call: Annotated[Texts, _option(SAY, "--must-not-call TOOL", "A banned call.")] = None,
    must_decline: Annotated[bool, _option(SAY, "--must-decline", "It declines.")] = False,
    must_help: Annotated[bool, _option(SAY, "--must-help", "It does not refuse.")] = False,
    accept: Annotated[bool, _option(SAY, "--accept", "Confirm what the test asserts.")] = False,
    no_failure: Annotated[bool, _option(SAY, "--no-failure", "It needs no test.")] = False,
    engine: Annotated[Text, _option(ENGINE, "--engine NAME", "rules asks no model.")] = None,
    model: Annotated[
        Text, _option(ENGINE, "--model PROVIDER/MODEL", "For what no exact check can tell.")
    ] = None,
    base_url: Annotated[Text, _option(ENGINE, "--base-url URL", "Its server's address.")] = None,
) -> None:
    """Settle failures that have no test, and correct tests that got a reply wrong."""
    with _errors_as_messages():
        from phoenix2pytest.cli.review import Given, run
        from phoenix2pytest.review.word import FORMS, Demand

        texts = (answer_is, must_say, must_not_say, must_call, must_not_call)
        said = (*texts, [""] * must_decline, [""] * must_help)
        demands = [
            Demand(form=form, text=text)
            for form, given in zip(FORMS, said, strict=True)
            for text in given or ()
        ]
        word = Given(right or (), wrong or (), demands, accept, no_failure)
        source = {"project": project, "from_file": from_file or (), "labels": labels or ()}
        settings = {"out": out, "engine": engine, "model": model, "base_url": base_url}
        raise typer.Exit(run(case, word, source | {"endpoint": endpoint}, **settings))


@app.command()
def demo(
    out: Annotated[
        Path | None, _option(None, "--out DIR", "Keep the tests in this new or empty folder.")
    ] = None,
) -> None:
    """See it work, with no server and no key."""
    with _errors_as_messages():
        from rich.console import Console

        from phoenix2pytest.demo.run import run_demo

        raise typer.Exit(run_demo(Console(), out))


@app.command()
def serve(
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Listen here.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", envvar="PORT", min=0, max=65535)] = 8000,
) -> None:
    """Serve the web page."""
    with _errors_as_messages():
        try:
            from phoenix2pytest.web import serve
        except ModuleNotFoundError as error:  # it says which extra to install
            raise P2PError(str(error)) from None
        try:
            serve(host, port)
        except SystemExit:  # uvicorn has said why, and its status 3 means something else here
            raise P2PError(f"Cannot listen on {host}:{port}. Try another --port.") from None


@app.command()
def upload(
    folder: Annotated[
        Path, typer.Argument(help="Where pytest ran.", exists=True, file_okay=False)
    ] = Path(),
    endpoint: Annotated[Text, _option(None, "--endpoint URL", "Phoenix's address.")] = None,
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
    app(prog_name="phoenix2pytest")
