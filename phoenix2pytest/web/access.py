"""Who may use the server. Every request passes through `Gate`."""

import hmac
import secrets
import time
from ipaddress import ip_address
from urllib.parse import quote, urlunsplit

from fastapi import Request, Response
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from phoenix2pytest.web.inputs import MAX_BODY_BYTES, TOO_LARGE, form_fields
from phoenix2pytest.web.pages import error_response, sign_in_page, wants_html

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


class Sessions:
    """The browsers that are signed in. They are held in memory, so a restart signs all out."""

    def __init__(self) -> None:
        self._ends: dict[str, float] = {}

    def start(self, request: Request, response: Response) -> None:
        session, now = secrets.token_urlsafe(32), time.time()
        self._ends = {key: end for key, end in self._ends.items() if end > now}
        self._ends[session] = now + SESSION_SECONDS
        response.set_cookie(
            SESSION_COOKIE,
            session,
            max_age=SESSION_SECONDS,
            httponly=True,
            # Behind a proxy, only the browser knows whether it is using TLS.
            secure=request.headers.get("origin", request.scope["scheme"]).startswith("https"),
        )

    def end(self, request: Request, response: Response) -> None:
        self._ends.pop(request.cookies.get(SESSION_COOKIE, ""), None)
        response.delete_cookie(SESSION_COOKIE)

    def has(self, request: Request) -> bool:
        return self._ends.get(request.cookies.get(SESSION_COOKIE, ""), 0) > time.time()


class Gate:
    def __init__(self, app: ASGIApp, token: str, sessions: Sessions) -> None:
        self._app = app
        self._token = token
        self._sessions = sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        received, limit = 0, MAX_FORM_BYTES if wants_html(Request(scope)) else MAX_BODY_BYTES

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, TOO_LARGE)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        request = Request(scope, receive_within_limit)
        refusal = self._refusal(request)
        respond = await _refused(request, refusal) if refusal else self._app
        await respond(scope, receive_within_limit, send_with_headers)

    def _refusal(self, request: Request) -> HTTPException | None:
        if not self._token and not _is_local(request):
            return HTTPException(
                403, "This server answers only on localhost. To share it, set P2P_API_TOKEN."
            )
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and is_token(bearer, self._token):
            return None
        if request.method not in ("GET", "HEAD") and _is_cross_site(request):
            return HTTPException(403, "This server takes no posts from other sites.")
        if not self._token or request.scope["path"] in _OPEN_PATHS or self._sessions.has(request):
            return None
        return HTTPException(
            401,
            "Send the server's P2P_API_TOKEN as `Authorization: Bearer <token>`.",
            {"www-authenticate": "Bearer"},
        )


async def _refused(request: Request, refusal: HTTPException) -> Response:
    """A browser that has to sign in goes on to where it was going, with what it had typed."""
    if refusal.status_code != 401 or not wants_html(request):
        return error_response(request, refusal)
    try:
        typed = await form_fields(request)
    except HTTPException as error:
        return error_response(request, error)
    going = urlunsplit(("", "", quote(request.scope["path"]), request.url.query, ""))
    return sign_in_page(request, going, typed, 401)


def is_token(given: str, token: str) -> bool:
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
