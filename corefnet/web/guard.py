"""What a request must satisfy before it gets near a text."""

import ipaddress
import secrets
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 2**20
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


class Guard:
    """Refuses foreign hosts and origins, which is how another site's page would reach a local server."""

    def __init__(
        self,
        app: ASGIApp,
        token: str | None = None,
        hosts: Collection[str] = (),
        is_page: bool = True,
        most_bytes: int = MAX_BODY_BYTES,
    ) -> None:
        """A page's data lies under /api/. A service takes its own by POST, and judges a body's type itself."""
        self.is_page, self.most_bytes = is_page, most_bytes
        self.app, self.token, self.hosts = app, token, {host.lower() for host in hosts}

    def _is_own(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        # A bare address cannot be rebound by DNS, and the token guards a server that has several.
        return "@" not in host and (is_loopback(name) or name in self.hosts or bool(self.token and _address(name)))

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not self._is_own(host):
            return 403, "the Host header names another server. Use the printed address, or add --allow-host NAME."
        if headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
            return 403, "the request comes from another site. Use the printed address."
        if not (scope["path"].startswith("/api/") if self.is_page else scope["method"] == "POST"):
            return None
        if headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return 403, "the request comes from another site. Use the printed address."
        given = headers.get("authorization", "").encode("latin-1")
        if self.token and not secrets.compare_digest(given, f"Bearer {self.token}".encode()):
            return 401, "the token is missing or wrong. Open the whole address that the server printed."
        if (
            self.is_page
            and scope["method"] == "POST"
            and headers.get("content-type", "").partition(";")[0] != "application/json"
        ):
            return 415, "the body is not marked as JSON. Send it as application/json."
        length = headers.get("content-length", "")
        return self._too_large() if length.isdecimal() and int(length) > self.most_bytes else None

    def _too_large(self) -> tuple[int, str]:
        return 413, f"the request holds more than {self.most_bytes:,} bytes. Send less."

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send) if scope["type"] == "lifespan" else None

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start" and self.is_page:
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal, body = self._refusal(scope), bytearray()
        while not refusal:
            message = await receive()
            if message["type"] != "http.request":
                return
            body += message.get("body", b"")
            if len(body) > self.most_bytes:
                refusal = self._too_large()
            elif not message.get("more_body"):
                break
        if refusal:
            await JSONResponse({"error": refusal[1]}, refusal[0])(scope, receive, send_with_headers)
            return
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self.app(scope, receive_again, send_with_headers)
