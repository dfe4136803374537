"""The command's job as a Python function."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from datetime import datetime, timedelta
from functools import partial
from os import PathLike
from threading import Thread
from typing import TYPE_CHECKING, Any

from phoenix2pytest.engines import choose_engines
from phoenix2pytest.errors import P2PError, PhoenixError, UsageError
from phoenix2pytest.phoenix.connection import Connection
from phoenix2pytest.read.failures import Failure, Reading
from phoenix2pytest.report import Progress, Report
from phoenix2pytest.schema import Trace
from phoenix2pytest.settings import load_settings, moment

if TYPE_CHECKING:
    from phoenix2pytest.case import Case
    from phoenix2pytest.phoenix.client import PhoenixClient

File = str | PathLike[str]


def generate(
    project: str | None = None,
    *,
    from_file: File | Sequence[File] = (),
    traces: Iterable[Trace] | None = None,
    labels: str | Sequence[str] = (),
    span_ids: str | Sequence[str] = (),
    trace_ids: str | Sequence[str] = (),
    since: str | datetime | timedelta | None = None,
    limit: int | None = None,
    refresh: bool = False,
    dry_run: bool = False,
    annotate: bool = False,
    log: Callable[[str], None] = lambda line: None,
    progress: Progress = lambda step, done, total: None,
    **settings: Any,
) -> Report:
    """Turn labelled failures into tests, and report on each failure.

    They come from a Phoenix `project`, from files, or as `traces`, whose dataset `project` then
    names. The other keywords are the command's flags; `settings` are the fields of
    `phoenix2pytest.settings.Settings`, such as `out` and `engine`.

    Raises `P2PError` if the run cannot start or cannot write. What fails part-way is in
    `Report.errors`, and the finished tests are kept.
    """
    chosen, redactor = load_settings(**settings, labels=_listed(labels) or None)
    files = [from_file] if isinstance(from_file, str | PathLike) else list(from_file)
    filters: dict[str, Any] = {
        "labels": chosen.labels if traces is None else labels,
        "span_ids": [*_listed(span_ids), *_listed(trace_ids)],
        "since": None if since is None else moment(since),
        "limit": limit,
    }
    if limit is not None and limit < 1:
        raise UsageError(f"--limit must be at least 1, not {limit}.")
    if settings.get("columns") and not files:
        raise UsageError("--column names a column of a file, so it needs --from-file.")
    if files and project:
        raise UsageError("Give --project or --from-file, not both.")
    if traces is not None and (files or any(filters.values())):
        raise UsageError("`traces` are taken as they are, without files or filters.")
    if traces is None and not (files or project or filters["span_ids"]):
        project = Connection.from_environment(chosen.endpoint).project
        if not project:
            raise UsageError(
                "Say where the failures are, with --project NAME or --from-file FILE. "
                "`phoenix2pytest demo` needs neither, and --help lists the options."
            )
    if chosen.out.exists() and not chosen.out.is_dir():
        raise UsageError(f"--out must be a folder, and {chosen.out} is a file.")

    is_whole_project = traces is None and not (files or filters["span_ids"] or since or limit)

    def withdrawn_among(cases: "list[Case]") -> "list[Case]":
        if not (cases and is_whole_project):
            return []
        from phoenix2pytest.read.withdrawn import withdrawn_cases

        with _client(chosen.endpoint) as client:
            return withdrawn_cases(
                client, project, cases, labels=chosen.labels, only_those=bool(labels)
            )

    if traces is not None:
        read: Callable[[], Reading] = partial(_reading_of, traces, project)
    elif files:
        from phoenix2pytest.read.files.reader import read_files

        read = partial(read_files, files, columns=chosen.columns, **filters)
    else:
        read = _start_reading(_client(chosen.endpoint), project, filters).result
    # Loaded only now, so that it happens while Phoenix looks for the failures.
    from phoenix2pytest.pipeline import run_pipeline
    from phoenix2pytest.review.agenda import keep_waiting
    from phoenix2pytest.write import DryRunFolder, Folder, Suite

    with choose_engines(chosen.engine, chosen.for_engines) as engines:
        log(f"Engine: {engines.description}")
        progress("Reading", 0, 0)
        try:
            reading = read()
        except P2PError as error:
            error.args = (redactor.text(str(error)),)  # it may quote what it could not read
            raise error from None
        folder = DryRunFolder(chosen.out) if dry_run else Folder(chosen.out)
        with folder.locked(on_wait=lambda: log(f"Waiting for another run in {chosen.out}.")):
            report = run_pipeline(
                reading,
                Suite(folder),
                engines,
                redactor,
                refresh=refresh,
                known_failing=chosen.known_failing,
                progress=progress,
                withdrawn_among=withdrawn_among,
            )
    report.out = chosen.out
    if isinstance(folder, DryRunFolder):
        report.diff = folder.diff()
        return report
    has_marked_tests = bool(report.needs_review or report.guessed)
    keep_waiting(chosen.out, report.waiting, has_marked_tests=has_marked_tests)
    if annotate:
        _annotate(report, chosen.endpoint)
    return report


def _listed(values: str | Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def _reading_of(traces: Iterable[Trace], project: str | None) -> Reading:
    failures = [
        Failure(trace.dataset_id or trace.span_id or f"row-{number}", trace, project)
        for number, trace in enumerate(traces, 1)
    ]
    return Reading(failures)


def _start_reading(
    client: "PhoenixClient", project: str | None, filters: dict[str, Any]
) -> Future[Reading]:
    """On a daemon thread, so that Ctrl-C need not wait for a slow server."""
    from phoenix2pytest.read.server import read_project

    reading: Future[Reading] = Future()

    def read() -> None:
        try:
            with client:
                reading.set_result(read_project(client, project, **filters))
        except Exception as error:  # noqa: BLE001 - raised again by `result`
            reading.set_exception(error)

    Thread(target=read, daemon=True).start()
    return reading


def _client(endpoint: str | None) -> "PhoenixClient":
    from phoenix2pytest.phoenix.client import PhoenixClient  # httpx is slow to import

    return PhoenixClient(Connection.from_environment(endpoint))


def _annotate(report: Report, endpoint: str | None) -> None:
    from phoenix2pytest.phoenix.annotate import annotate_spans

    tests = {
        case.failure.trace.span_id: case.test
        for case in report.cases
        if case.test and case.failure and case.failure.trace.span_id
    }
    try:
        with _client(endpoint) as client:
            missing = annotate_spans(client, tests)
    except PhoenixError as error:
        report.errors.append(f"The tests are saved, but their spans were not annotated. {error}")
        return
    unknown = f" Phoenix does not have the other {len(missing)}." if missing else ""
    report.notices.append(f"Spans annotated in Phoenix: {len(tests) - len(missing)}.{unknown}")
