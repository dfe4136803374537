"""A small client for Phoenix's REST and GraphQL routes."""

import ssl
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import httpx

from phoenix2pytest.errors import PhoenixError
from phoenix2pytest.phoenix.connection import Connection
from phoenix2pytest.retries import retried

Params = Mapping[str, Any] | None

GRPC_PORT = 4317
LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
CONNECT_TIMEOUT_SECONDS = 5.0
VERSION_TIMEOUT_SECONDS = 15.0
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 30.0
TRANSIENT_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
TURNED_AWAY_STATUSES = frozenset({429, 503})


class PhoenixClient(AbstractContextManager["PhoenixClient"]):
    """Safe to share between threads. Paths start with a slash; replies are the whole JSON body.

    A transient failure is tried `attempts` times in all. A write is repeated only when the
    server is known not to have acted on it, and nothing is repeated after `timeout` ran out.
    """

    def __init__(self, connection: Connection, *, timeout: float = 60.0, attempts: int = 4) -> None:
        self.connection = connection
        self._timeout = timeout
        self._attempts = attempts
        self._name = f"Phoenix at {connection.base_url}"
        self.on_answer: Callable[[httpx.Response], None] = lambda response: None
        """Told of each response that has the look of Phoenix's API."""
        url = urlsplit(connection.base_url)
        # Phoenix takes longer to compress a page than this machine takes to copy it.
        encoding = {"accept-encoding": "identity"} if url.hostname in LOOPBACK_HOSTS else {}
        self._http = httpx.Client(
            headers={**encoding, **connection.headers},
            # Loading certificates is slow. Plain HTTP gets a context that trusts none.
            verify=url.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        )

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def get(self, path: str, params: Params = None) -> Any:
        return self._json(self._send("GET", path, params=params))

    def post(self, path: str, json: Any = None, params: Params = None) -> Any:
        return self._json(self._send("POST", path, params=params, json=json, writes=True))

    def pages(self, path: str, params: Params = None) -> Iterator[list[Any]]:
        """Yield the `data` list of each page, to the last."""
        # A cursor holds only a position, so the filters go with every request.
        query = dict(params or {})
        while True:
            page = self.get(path, query)
            if not isinstance(page, dict) or not isinstance(page.get("data"), list):
                raise self._not_phoenix("JSON of another kind")
            yield page["data"]
            if not (cursor := page.get("next_cursor")):
                return
            if cursor == query.get("cursor"):
                raise PhoenixError(
                    f"{self._name} sent the same page twice. Check that no proxy drops the query."
                )
            query["cursor"] = cursor

    def graphql(self, query: str, variables: Params = None) -> Any:
        """Run a query (not a mutation) and return its `data`."""
        body = {"query": query, "variables": variables or {}}
        reply = self._json(self._send("POST", "/graphql", json=body)) or {}
        if reply.get("errors") or not reply.get("data"):
            messages = "; ".join(str(error.get("message")) for error in reply.get("errors") or ())
            raise PhoenixError(f"{self._name} refused a query: {self._quote(messages)}", status=400)
        return reply["data"]

    def version(self) -> tuple[int, ...]:
        """The server's major and minor version, or () if it does not say.

        It costs the server nothing, so a short wait shows one that hangs.
        """
        patience = min(self._timeout, VERSION_TIMEOUT_SECONDS)
        try:
            reply = self._send("GET", "/arize_phoenix_version", timeout=patience)
        except PhoenixError as error:
            if error.transient:
                raise
            return ()
        numbers = reply.text.strip().split(".")[:2]
        return tuple(map(int, numbers)) if all(map(str.isdecimal, numbers)) else ()

    def _send(
        self, method: str, path: str, writes: bool = False, timeout: float = 0, **parts: Any
    ) -> httpx.Response:
        url, timeout = self.connection.base_url + path, timeout or self._timeout
        limits = httpx.Timeout(timeout, connect=min(timeout, CONNECT_TIMEOUT_SECONDS))
        try:
            return retried(
                lambda: self._http.request(method, url, timeout=limits, **parts).raise_for_status(),
                partial(_delay_after, writes=writes),
                FIRST_PAUSE_SECONDS,
                self._attempts,
            )
        except httpx.HTTPStatusError as refusal:
            raise self._refused(refusal.response) from None
        except (httpx.RequestError, httpx.InvalidURL) as cause:
            raise self._unreachable(cause, timeout) from None

    def _json(self, response: httpx.Response) -> Any:
        try:
            content = response.json() if response.content else None
        except ValueError:
            # Phoenix answers any GET that it does not know with its UI and status 200.
            raise self._not_phoenix("an HTML page" if _is_html(response) else "text") from None
        self.on_answer(response)
        return content

    def _not_phoenix(self, what: str) -> PhoenixError:
        return PhoenixError(
            f"{self.connection.base_url} answered with {what}, not Phoenix's API. Set "
            "PHOENIX_ENDPOINT to the address of Phoenix's home page, with any path prefix "
            "(/s/<space> on Phoenix Cloud).",
            status=200,
        )

    def _unreachable(self, cause: Exception, timeout: float) -> PhoenixError:
        if urlsplit(self.connection.base_url).port == GRPC_PORT:
            return PhoenixError(
                f"Cannot reach {self._name}: {GRPC_PORT} is the gRPC port. Set PHOENIX_ENDPOINT "
                "to the HTTP address, usually on port 6006."
            )
        if isinstance(cause, httpx.ReadTimeout | httpx.WriteTimeout | httpx.PoolTimeout):
            return PhoenixError(
                f"{self._name} did not answer within {timeout:g} s. Check that it is running "
                "properly, or try again when it is less busy.",
                transient=True,
            )
        remedy = "Start it, or set PHOENIX_ENDPOINT to its address."
        if isinstance(cause, httpx.RemoteProtocolError):
            remedy = "Check that this is its HTTP port, not the gRPC one, and the scheme is right."
        elif "CERTIFICATE_VERIFY_FAILED" in str(cause):
            remedy = "Set SSL_CERT_FILE to the certificate of the authority that signed it."
        reason = self._quote(str(cause)).rstrip(".") or type(cause).__name__
        return PhoenixError(f"Cannot reach {self._name} ({reason}). {remedy}", transient=True)

    def _refused(self, response: httpx.Response) -> PhoenixError:
        status = response.status_code
        detail = response.reason_phrase if _is_html(response) else self._quote(response.text)
        if status == 401 and "authorization" not in response.request.headers:
            problem = "needs a key (401). Set PHOENIX_API_KEY to one from its Settings page."
        elif status == 401:
            problem = (
                "rejected the key (401). Check PHOENIX_API_KEY, and PHOENIX_CLIENT_HEADERS, whose "
                "Authorization header takes its place."
            )
        elif status == 403 and "read-only mode" in detail:
            problem = (
                "runs in read-only mode, which turns off its REST API. Start it without "
                "--read-only, or download the traces in its UI and use --from-file."
            )
        elif status == 403:
            problem = f"denied access (403: {detail}). Set PHOENIX_API_KEY to a key that has it."
        elif response.has_redirect_location:
            target = self._quote(response.headers["location"].partition("?")[0])
            problem = (
                f"redirects to {target}. Set PHOENIX_ENDPOINT to the final address or, if that is "
                "a sign-in page, put the proxy's credentials in PHOENIX_CLIENT_HEADERS."
            )
        else:
            request = f"{response.request.method} {response.request.url.path}"
            problem = f"answered {status} to {request}: {detail}"
        transient = status in TRANSIENT_STATUSES
        return PhoenixError(f"{self._name} {problem}", status=status, transient=transient)

    def _quote(self, text: str) -> str:
        """Shorten what the other side said, and blank any credential that it echoed."""
        for value in self.connection.headers.values():
            if len(secret := value.rpartition(" ")[2]) > 3:
                text = text.replace(secret, "***")
        return " ".join(text.split())[:300]


def _delay_after(error: BaseException, writes: bool) -> float | None:
    match error:
        case httpx.HTTPStatusError(response=response):
            asked = response.headers.get("retry-after", "")
            if response.status_code in (TURNED_AWAY_STATUSES if writes else TRANSIENT_STATUSES):
                return min(int(asked), LONGEST_PAUSE_SECONDS) if asked.isdecimal() else 0
        case httpx.ConnectError() | httpx.ConnectTimeout():
            return 0
        case httpx.RequestError() if not (writes or isinstance(error, httpx.TimeoutException)):
            return 0
    return None


def _is_html(response: httpx.Response) -> bool:
    return "html" in response.headers.get("content-type", "")
