"""The server's routes. Whatever may take long runs in a thread."""

from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from phoenix2pytest.errors import P2PError
from phoenix2pytest.web import access, inputs
from phoenix2pytest.web.config import Config
from phoenix2pytest.web.listing import list_project
from phoenix2pytest.web.pages import as_http, error_response, json_response, page, wants_html
from phoenix2pytest.web.previews import Preview, make_preview
from phoenix2pytest.web.sources import demo_failures, read_choices

GENERATIONS_WITH_A_MODEL = 8
GENERATIONS_WITH_THE_RULES = 2
"""These only compute. More at once would finish none sooner, and some much later."""
GENERATIONS_WAITING = 64
PREVIEWS_KEPT = 200

router = APIRouter()


def create_app(config: Config) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(title="phoenix2pytest", openapi_url=None)
    app.state.config, app.state.previews, app.state.sessions = config, OrderedDict(), {}
    at_once = GENERATIONS_WITH_A_MODEL if config.uses_model else GENERATIONS_WITH_THE_RULES
    app.state.generations = CapacityLimiter(at_once)
    app.include_router(router)
    app.include_router(access.router)
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    for kind in (HTTPException, P2PError):
        app.add_exception_handler(kind, error_response)
    app.add_middleware(access.Gate)
    return app


@router.get("/health")
async def health() -> Response:
    return json_response({"status": "ok"})


@router.get("/")
@router.get("/project")
def choose(request: Request, project: str = "") -> Response:
    return _choosing(request, {"project": project.strip()})


@router.post("/generate")
async def generate(request: Request) -> Response:
    config, form = request.app.state.config, await inputs.read_form(request)
    sent = inputs.as_json(form) if form else await inputs.read_json(request)
    request.state.hand_back = partial(_choosing, request, sent)
    await inputs.require_small(request)
    reading, words = await to_thread.run_sync(read_choices, config, inputs.choices_in(sent))
    return await _generated(request, partial(make_preview, config, reading, words))


@router.get("/previews/{preview_id}")
def show(request: Request, preview_id: str) -> Response:
    return _shown(request, _preview(request, preview_id))


@router.get("/previews/{preview_id}/generated_tests.zip")
def download(request: Request, preview_id: str) -> Response:
    headers = {"content-disposition": 'attachment; filename="generated_tests.zip"'}
    return Response(_preview(request, preview_id).as_zip(), 200, headers, "application/zip")


@router.post("/previews/{preview_id}/{index:int}/try")
async def try_reply(request: Request, preview_id: str, index: int) -> Response:
    preview, sent = await _about_a_row(request, preview_id, index)
    if wants_html(request) and isinstance(sent, dict):  # the rest of its form may be half done
        sent = {"reply": sent.get("reply")}
    reply = inputs.validated(inputs.RowForm.model_validate, sent).reply
    verdict = await to_thread.run_sync(preview.rows[index].verdict_on, reply or "")
    return _shown(request, preview, verdict) if wants_html(request) else json_response(verdict)


@router.post("/previews/{preview_id}/{index:int}/regenerate")
async def regenerate(request: Request, preview_id: str, index: int) -> Response:
    preview, sent = await _about_a_row(request, preview_id, index)
    form = inputs.validated(inputs.RowForm.model_validate, sent)
    return await _generated(request, partial(preview.revised, index, form))


def _choosing(request: Request, sent: Any, error: HTTPException | None = None) -> Response:
    """The home page or a project's list, with what was typed and ticked there."""
    choices = [one for one in (sent if isinstance(sent, list) else [sent]) if isinstance(one, dict)]
    ticked = [one.get("span_id") or one.get("dataset_id") for one in choices]
    typed = sent if isinstance(sent, dict) else {}
    if choices and (project := choices[0].get("project")):
        try:
            listing = list_project(request.app.state.config, str(project))
            return page(request, "project", error, project=project, ticked=ticked, **listing)
        except P2PError as problem:
            typed, error = {"project": project}, as_http(request, problem)
    return page(request, "home", error, demo=demo_failures().values(), typed=typed, ticked=ticked)


async def _about_a_row(request: Request, preview_id: str, index: int) -> tuple[Preview, Any]:
    """Whatever becomes of the request, a browser gets back what was typed, in every row."""
    form = await inputs.read_form(request)
    boxes = (name for name in form if name.endswith(("ideal_behavior", "text", "_outputs")))
    typed = [text for name in boxes for text in form[name] if text.strip()]
    request.state.hand_back = partial(page, request, "error", typed=typed)
    preview = _preview(request, preview_id)
    if index >= len(preview.rows):
        raise HTTPException(404, "This preview has no such failure.")
    sent = inputs.rows_in(form, index) if form else {index: await inputs.read_json(request)}
    if form and wants_html(request):
        preview = await to_thread.run_sync(preview.with_drafts, sent)
    request.state.hand_back = partial(page, request, "preview", preview=preview, verdict=None)
    await inputs.require_small(request)
    return preview, sent[index]


def _preview(request: Request, preview_id: str) -> Preview:
    previews: OrderedDict[str, Preview] = request.app.state.previews
    try:
        previews.move_to_end(preview_id)  # one that is in use is the last to go
        return previews[preview_id]
    except KeyError:
        gone = "The server no longer holds this preview. Generate it again."
        raise HTTPException(404, gone) from None


def _shown(request: Request, preview: Preview, verdict: object = None) -> Response:
    if not wants_html(request):
        return json_response(preview.as_dict())
    return page(request, "preview", preview=preview, verdict=verdict)


async def _generated(request: Request, make: Callable[[], Preview]) -> Response:
    """Generations have threads of their own, so that a slow model holds up nothing else."""
    limiter, previews = request.app.state.generations, request.app.state.previews
    if limiter.statistics().tasks_waiting >= GENERATIONS_WAITING:
        raise HTTPException(503, "The server is busy. Try again shortly.", {"retry-after": "10"})
    preview = await to_thread.run_sync(make, limiter=limiter)
    previews[preview.id] = preview
    if len(previews) > PREVIEWS_KEPT:
        previews.popitem(last=False)
    return await to_thread.run_sync(_shown, request, preview)
