"""The secret by which a browser finds its work again. It is in a cookie that scripts cannot read, never in a link."""

import secrets
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from . import desks


def _name() -> str:
    """Browsers share cookies among a machine's ports, where another dashboard may be running."""
    return f"causal_rules_{st.get_option('server.port')}"


def give_secrets(app: ASGIApp) -> ASGIApp:
    """Middleware that gives a secret to each browser that asks for a page without one."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_secret(message: Message) -> None:
            if message["type"] == "http.response.start":
                desks.expect(secret := secrets.token_urlsafe(32))
                # Under SameSite=Strict, a link from another site would arrive without the secret and replace it.
                flags = "Path=/; HttpOnly; SameSite=Lax" + "; Secure" * (scope["scheme"] == "https")
                headers = MutableHeaders(scope=message)
                headers.append("Set-Cookie", f"{_name()}={secret}; {flags}")
                headers["Cache-Control"] = "no-store"  # or a proxy might hand the same secret to the next visitor
            await send(message)

        await app(scope, receive, send_with_secret if _needs_secret(scope) else send)

    return serve


def _needs_secret(scope: Scope) -> bool:
    if scope["type"] != "http":
        return False
    request = Request(scope)
    return "text/html" in request.headers.get("accept", "") and _name() not in request.cookies


def browser_secret() -> str | None:
    """A page from another port of this machine would send the cookie too, so only our own pages' counts."""
    headers = st.context.headers
    is_own_page = urlsplit(headers.get("origin", "")).netloc == headers.get("host")
    return st.context.cookies.get(_name()) if is_own_page else None
