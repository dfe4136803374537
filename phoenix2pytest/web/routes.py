"""The server's routes. Whatever may take long runs in a thread."""

from collections.abc import AsyncIterator, Callable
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
from phoenix2pytest.web.pages import error_response, json_response, page, wants_html
from phoenix2pytest.web.previews import Preview, RecentPreviews, make_preview
from phoenix2pytest.web.sources import demo_failures, labelled_failures, read_choices

GENERATIONS_WITH_A_MODEL = 8
GENERATIONS_WITH_THE_RULES = 2
"""These only compute. More at once would finish none sooner, and some much later."""
GENERATIONS_WAITING = 64
FAILURES_LISTED = 200

T = TypeVar("T")
router = APIRouter()


def create_app(config: Config) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(title="phoenix2pytest", openapi_url=None, lifespan=_warm_up)
    app.state.config = config
    app.state.previews = RecentPreviews()
    at_once = GENERATIONS_WITH_A_MODEL if config.uses_model else GENERATIONS_WITH_THE_RULES
    app.state.generations = CapacityLimiter(at_once)
    app.include_router(router)
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    app.exception_handler(HTTPException)(error_response)
    app.add_middleware(access.Gate, token=config.token)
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
    config: Config = request.app.state.config

    def listing() -> Response:
        if not project.strip():
            raise inputs.Invalid(inputs.Problem(("project",), "Field must not be blank"))
        reading = labelled_failures(config.phoenix, project.strip(), FAILURES_LISTED)
        unreadable = [f"{row.id}: {row.reason}" for row in reading.unreadable]
        return page(
            request,
            "project",
            project=project.strip(),
            failures=[config.redactor.redact(failure)[0] for failure in reversed(reading.failures)],
            notices=[config.redactor.text(line) for line in (*reading.notices, *unreadable)],
            is_cut_short=len(reading.failures) + len(unreadable) >= FAILURES_LISTED,
        )

    try:
        return await _in_thread(request, listing)
    except HTTPException as error:
        return _home(request, {"project": project}, error)


@router.post("/generate")
async def generate(request: Request) -> Response:
    config: Config = request.app.state.config
    body = None
    try:
        body = await inputs.read_body(request)
        choices = inputs.choices_in(body)
        reading = await _in_thread(request, read_choices, config.phoenix, choices)
        return await _generated(request, lambda: make_preview(config, reading))
    except HTTPException as error:
        if not wants_html(request):
            raise
        return _home(request, body, error)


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
    preview = _preview(request, preview_id)
    reply = inputs.validated(inputs.AnotherReply, await inputs.read_body(request)).reply
    objection = await _in_thread(request, preview.objection_to, index, reply)
    verdict = {"passes": objection is None, "objection": objection}
    if wants_html(request):
        return _shown(request, preview, typed={index: {"reply": reply, **verdict}})
    return json_response(verdict)


@router.post("/previews/{preview_id}/{index:int}/regenerate")
async def regenerate(request: Request, preview_id: str, index: int) -> Response:
    preview = _preview(request, preview_id)
    review = inputs.validated(inputs.Review, await inputs.read_body(request))
    try:
        return await _generated(request, lambda: preview.revised(index, review))
    except HTTPException as error:
        if not wants_html(request):
            raise
        return _shown(request, preview, typed={index: dict(review)}, error=error)


@router.get("/sign-in")
async def sign_in_form(request: Request) -> Response:
    if not request.app.state.config.token:
        return RedirectResponse("/", 303)
    return page(request, "sign_in", refused=False)


@router.post("/sign-in")
async def sign_in(request: Request) -> Response:
    token = request.app.state.config.token
    given = inputs.validated(inputs.SignIn, await inputs.read_body(request)).token
    if not access.is_token(given, token):
        raise HTTPException(401, "That is not this server's token.")
    response = RedirectResponse("/", 303)
    access.start_session(request, response, token)
    return response


@router.post("/sign-out")
async def sign_out() -> Response:
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(access.SESSION_COOKIE)
    return response


def _home(request: Request, typed: Any = None, error: HTTPException | None = None) -> Response:
    return page(
        request,
        "home",
        error.status_code if error else 200,
        demo=demo_failures().values(),
        typed=typed if isinstance(typed, dict) else {},
        error=error,
    )


def _preview(request: Request, preview_id: str) -> Preview:
    previews: RecentPreviews = request.app.state.previews
    return previews.get(preview_id)


def _shown(
    request: Request,
    preview: Preview,
    typed: dict[int, dict[str, Any]] | None = None,
    error: HTTPException | None = None,
) -> Response:
    if not wants_html(request):
        return json_response(preview.as_dict())
    status = error.status_code if error else 200
    return page(request, "preview", status, preview=preview, typed=typed or {}, error=error)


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
