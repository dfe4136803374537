"""The server's routes. Whatever may take long runs in a thread."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from phoenix2pytest.errors import P2PError, PhoenixError, UsageError
from phoenix2pytest.read import Reading
from phoenix2pytest.settings import Settings
from phoenix2pytest.web import access, inputs
from phoenix2pytest.web.config import Config
from phoenix2pytest.web.listing import list_project
from phoenix2pytest.web.pages import error_response, json_response, page, sign_in_page, wants_html
from phoenix2pytest.web.previews import Preview, RecentPreviews, make_preview
from phoenix2pytest.web.rows import TryVerdict
from phoenix2pytest.web.sources import demo_failures, read_choices

GENERATIONS_WITH_A_MODEL = 8
GENERATIONS_WITH_THE_RULES = 2
"""These only compute. More at once would finish none sooner, and some much later."""
GENERATIONS_WAITING = 64

_TYPED = ("ideal_behavior", "text", "_outputs")

T = TypeVar("T")
router = APIRouter()


def create_app(config: Config) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(title="phoenix2pytest", openapi_url=None, lifespan=_warm_up)
    app.state.config = config
    app.state.previews = RecentPreviews()
    app.state.sessions = access.Sessions()
    at_once = GENERATIONS_WITH_A_MODEL if config.uses_model else GENERATIONS_WITH_THE_RULES
    app.state.generations = CapacityLimiter(at_once)
    app.include_router(router)
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    app.exception_handler(HTTPException)(error_response)
    app.add_middleware(access.Gate, token=config.token, sessions=app.state.sessions)
    return app


@asynccontextmanager
async def _warm_up(app: FastAPI) -> AsyncIterator[None]:
    """Load the rules and templates now, rather than in the first reviewer's request."""
    featured = [failure for failure in demo_failures().values() if failure.featured]
    make_preview(replace(app.state.config, settings=Settings(engine="rules")), Reading([*featured]))
    yield


@router.get("/health")
async def health() -> Response:
    return json_response({"status": "ok"})


@router.get("/")
async def home(request: Request) -> Response:
    return _home(request)


@router.get("/project")
async def project(request: Request, project: str = "") -> Response:
    return await _project(request, project.strip())


@router.post("/generate")
async def generate(request: Request) -> Response:
    config: Config = request.app.state.config
    body = None
    try:
        body = await inputs.read_body(request)
        await inputs.require_small(request)
        choices = inputs.choices_in(body)
        reading, reviews = await _in_thread(request, read_choices, config, choices)
        return await _generated(request, lambda: make_preview(config, reading, reviews))
    except HTTPException as error:
        if not wants_html(request):
            raise
        sent = [
            one for one in (body if isinstance(body, list) else [body]) if isinstance(one, dict)
        ]
        ticked = [one.get("span_id") or one.get("dataset_id") for one in sent]
        if sent and (name := sent[0].get("project")):
            return await _project(request, str(name), ticked, error)
        return _home(request, body, error, ticked)


@router.get("/previews/{preview_id}")
async def show(request: Request, preview_id: str) -> Response:
    return await _in_thread(request, _shown, request, _preview(request, preview_id))


@router.get("/previews/{preview_id}/generated_tests.zip")
async def download(request: Request, preview_id: str) -> Response:
    archive = await _in_thread(request, _preview(request, preview_id).as_zip)
    attachment = {"content-disposition": 'attachment; filename="generated_tests.zip"'}
    return Response(archive, media_type="application/zip", headers=attachment)


@router.post("/previews/{preview_id}/{index:int}/try")
async def try_reply(request: Request, preview_id: str, index: int) -> Response:
    async def act(preview: Preview, sent: Any) -> Response:
        is_the_pages = isinstance(sent, dict) and wants_html(request)
        asked = {"reply": sent.get("reply") or ""} if is_the_pages else sent
        reply = inputs.validated(inputs.AnotherReply, asked).reply
        verdict = await _in_thread(request, preview.verdict_on, index, reply)
        if wants_html(request):
            return _shown(request, preview, verdicts={index: verdict})
        return json_response(verdict._asdict())

    return await _on_a_row(request, preview_id, index, act)


@router.post("/previews/{preview_id}/{index:int}/regenerate")
async def regenerate(request: Request, preview_id: str, index: int) -> Response:
    async def act(preview: Preview, sent: Any) -> Response:
        if isinstance(sent, dict):
            sent = {name: value for name, value in sent.items() if name != "reply"}
        review = inputs.validated(inputs.RowReview, sent)
        return await _generated(request, lambda: preview.revised(index, review))

    return await _on_a_row(request, preview_id, index, act)


@router.get("/sign-in")
async def sign_in_form(request: Request) -> Response:
    if not request.app.state.config.token:
        return RedirectResponse("/", 303)
    return sign_in_page(request, "/", [])


@router.post("/sign-in")
async def sign_in(request: Request) -> Response:
    fields = await inputs.form_fields(request)
    given = inputs.validated(inputs.SignIn, dict(fields) or await inputs.read_json(request))
    if not access.is_token(given.token, request.app.state.config.token):
        if wants_html(request):
            return sign_in_page(request, given.destination, fields, 401, refused=True)
        raise HTTPException(401, "That is not this server's token.")
    # With a 307, the browser sends the interrupted form to where it was going.
    has_a_form = any(name not in inputs.SIGN_IN_FIELDS for name, _ in fields)
    response = RedirectResponse(given.destination, 307 if has_a_form else 303)
    request.app.state.sessions.start(request, response)
    return response


@router.post("/sign-out")
async def sign_out(request: Request) -> Response:
    response = RedirectResponse("/sign-in", 303)
    request.app.state.sessions.end(request, response)
    return response


def _home(
    request: Request,
    typed: Any = None,
    error: HTTPException | None = None,
    ticked: Sequence[object] = (),
) -> Response:
    return page(
        request,
        "home",
        error.status_code if error else 200,
        demo=demo_failures().values(),
        typed=typed if isinstance(typed, dict) else {},
        ticked=ticked,
        error=error,
    )


async def _project(
    request: Request, name: str, ticked: Sequence[object] = (), error: HTTPException | None = None
) -> Response:
    def listed() -> Response:
        if not name:
            raise inputs.Invalid(inputs.Problem(("project",), "Field must not be blank"))
        listing = list_project(request.app.state.config, name)
        status = error.status_code if error else 200
        return page(request, "project", status, listing=listing, ticked=ticked, error=error)

    try:
        return await _in_thread(request, listed)
    except HTTPException as problem:
        return _home(request, {"project": name}, problem)


async def _on_a_row(
    request: Request,
    preview_id: str,
    index: int,
    act: Callable[[Preview, Any], Awaitable[Response]],
) -> Response:
    """Whatever becomes of it, a browser gets back what was typed, in every row."""
    fields, preview = await inputs.form_fields(request), None
    sent = inputs.rows_in(fields, index) if fields else {index: await inputs.read_json(request)}
    try:
        preview = _preview(request, preview_id)
        if fields and wants_html(request):
            preview = await _in_thread(request, preview.with_drafts, sent)
        await inputs.require_small(request)
        return await act(preview, sent[index])
    except HTTPException as error:
        if not wants_html(request):
            raise
        if preview:
            return _shown(request, preview, errors={index: error})
        typed = [text for name, text in fields if name.endswith(_TYPED) and text.strip()]
        return error_response(request, error, typed)


def _preview(request: Request, preview_id: str) -> Preview:
    previews: RecentPreviews = request.app.state.previews
    return previews.get(preview_id)


def _shown(
    request: Request,
    preview: Preview,
    verdicts: dict[int, TryVerdict] | None = None,
    errors: dict[int, HTTPException] | None = None,
) -> Response:
    if not wants_html(request):
        return json_response(preview.as_dict())
    status = max((error.status_code for error in (errors or {}).values()), default=200)
    values = {"preview": preview, "verdicts": verdicts or {}, "errors": errors or {}}
    return page(request, "preview", status, **values)


async def _generated(request: Request, make: Callable[[], Preview]) -> Response:
    """Generations have threads of their own, so that a slow model holds up nothing else."""
    limiter: CapacityLimiter = request.app.state.generations
    if limiter.statistics().tasks_waiting >= GENERATIONS_WAITING:
        raise HTTPException(503, "The server is busy. Try again shortly.", {"retry-after": "10"})

    def work() -> tuple[Preview, Response]:
        preview = make()
        return preview, _shown(request, preview)

    preview, response = await _in_thread(request, work, limiter=limiter)
    request.app.state.previews.add(preview)
    return response


async def _in_thread(
    request: Request,
    work: Callable[..., T],
    *arguments: Any,
    limiter: CapacityLimiter | None = None,
) -> T:
    try:
        return await to_thread.run_sync(work, *arguments, limiter=limiter)
    except P2PError as error:
        status = 500 if isinstance(error, UsageError) else 502
        if isinstance(error, PhoenixError) and error.status == 404:
            status = 404
        raise HTTPException(status, request.app.state.config.redactor.text(str(error))) from None
