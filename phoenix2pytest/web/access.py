"""Who may use the server. Every request passes through `Gate`, and browsers sign in here."""

import hmac
import re
import secrets
import time
from dataclasses import dataclass
from functools import partial
from ipaddress import ip_address
from urllib.parse import quote, urlunsplit

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from phoenix2pytest.web.inputs import MAX_BODY_BYTES, TOO_LARGE, read_form
from phoenix2pytest.web.pages import error_response, page, wants_html

MAX_FORM_BYTES = 8 * MAX_BODY_BYTES
"""A browser's form is read this far, so that one over the limit can be handed back."""
SESSION_COOKIE = "p2p_session"
SESSION_SECONDS = 12 * 60 * 60

_OPEN_PATHS = ("/health", "/sign-in", "/sign-out", "/static/style.css", "/static/icon.svg")
_SECURITY_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
router = APIRouter()


@dataclass
class Gate:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        allowance = MAX_FORM_BYTES if wants_html(Request(scope)) else MAX_BODY_BYTES

        async def receive_within_limit() -> Message:
            nonlocal allowance
            message = await receive()
            if (allowance := allowance - len(message.get("body", b""))) < 0:
                raise HTTPException(413, TOO_LARGE)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        request, respond = Request(scope, receive_within_limit), self.app
        try:
            await _admit(request)
        except HTTPException as refusal:
            respond = error_response(request, refusal)
        return await respond(scope, receive_within_limit, send_with_headers)


async def _admit(request: Request) -> None:
    token, path = request.app.state.config.token, request.scope["path"]
    if not token and not _is_local(request):
        raise HTTPException(403, "This server is for localhost. To share it, set P2P_API_TOKEN.")
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and _is_token(bearer, token):
        return
    if request.method not in ("GET", "HEAD") and _is_cross_site(request):
        raise HTTPException(403, "This server takes no posts from other sites.")
    session_end = request.app.state.sessions.get(request.cookies.get(SESSION_COOKIE), 0)
    if not token or path in _OPEN_PATHS or session_end > time.time():
        return
    if wants_html(request):  # it then goes on to where it was going, with what it had typed
        then = urlunsplit(("", "", quote(path), request.url.query, ""))
        typed = await read_form(request)
        request.state.hand_back = partial(page, request, "sign_in", then=then, typed=typed)
    advice = "Send the server's P2P_API_TOKEN as `Authorization: Bearer <token>`."
    raise HTTPException(401, advice, {"www-authenticate": "Bearer"})


@router.get("/sign-in")
async def sign_in_form(request: Request) -> Response:
    if not request.app.state.config.token:
        return RedirectResponse("/", 303)
    return page(request, "sign_in", then="/", typed={})


@router.post("/sign-in")
async def sign_in(request: Request) -> Response:
    typed, state, now = await read_form(request, leaving_out=()), request.app.state, time.time()
    token, then = typed.pop("token", [""])[-1], typed.pop("then", [""])[-1]
    then = then if re.fullmatch(r"/(?![/\\])[!-~]*", then) else "/"  # never to another server
    if not _is_token(token, state.config.token):
        request.state.hand_back = partial(page, request, "sign_in", then=then, typed=typed)
        raise HTTPException(401, "That is not this server's token.")
    session = secrets.token_urlsafe(32)
    state.sessions = {key: end for key, end in state.sessions.items() if end > now}
    state.sessions[session] = now + SESSION_SECONDS
    # With a 307, the browser sends the interrupted form to where it was going.
    response = RedirectResponse(then, 307 if typed else 303)
    # Behind a proxy, only the browser knows whether it is using TLS.
    is_tls = request.headers.get("origin", request.scope["scheme"]).startswith("https")
    response.set_cookie(SESSION_COOKIE, session, SESSION_SECONDS, httponly=True, secure=is_tls)
    return response


@router.post("/sign-out")
async def sign_out(request: Request) -> Response:
    request.app.state.sessions.pop(request.cookies.get(SESSION_COOKIE), None)
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(SESSION_COOKIE)
    return response


def _is_token(given: str, token: str) -> bool:
    return bool(token) and hmac.compare_digest(given.strip().encode(), token.encode())


def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return host.lower() == "localhost"
    return address.is_loopback


def _is_local(request: Request) -> bool:
    """The host name counts too: any site can point a name of its own at 127.0.0.1."""
    host = request.headers.get("host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    proxied = "forwarded" in request.headers or "x-forwarded-for" in request.headers
    client = request.client.host if request.client else ""
    return is_loopback(client) and is_loopback(name) and not proxied


def _is_cross_site(request: Request) -> bool:
    # This header comes first because it stays right when a proxy rewrites the host.
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")
