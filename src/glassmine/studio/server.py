"""The web application and its guard. No request names a file: downloads are made in memory."""

import hmac
import secrets
import socket
import threading
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import silenced
from glassmine.learners.builder.directives import Directive
from glassmine.studio.desk import Desk, Edit, StaleError
from glassmine.studio.views import Views

LOOPBACK = "127.0.0.1"
SCRIPTS = ("basics", "canvas", "scores", "designer", "panels", "studio")  # one scope, in this order


class Question(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the page says when it asks about a node, or for a download."""

    revision: int
    node: str = "root"
    column: str | None = None
    split: Directive = Directive("")
    dialect: str = "sqlite"


def listen(port: int = 0) -> socket.socket:
    """A socket on loopback. Port 0 is any that is free."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise GlassmineError(
            f"Cannot listen on port {port}: {error}. Choose another, or leave --port out."
        ) from error
    # asyncio does not set this on such a socket, and without it a short answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Studio:
    """A desk behind a listening socket. ``url`` holds the token, so it is as private as the data."""

    def __init__(self, desk: Desk, listener: socket.socket) -> None:
        self._desk, self._views, self._listener = desk, Views(desk), listener
        self._token, self._lock = secrets.token_urlsafe(24), threading.Lock()
        port = listener.getsockname()[1]
        self.url = f"http://{LOOPBACK}:{port}/?token={self._token}"
        self._hosts = {f"{name}:{port}" for name in (LOOPBACK, "localhost")}
        routes = [
            Route("/", self._page),
            Route("/setup", self._endpoint(self._setup, None)),
            Route("/state", self._endpoint(lambda _, __: self._views.state(), None)),
            Route("/automatic", self._automatic),
            Route("/edit", self._endpoint(self._edit, Edit), methods=["POST"]),
            Route("/node/{what}", self._endpoint(self._about, Question), methods=["POST"]),
            Route("/download/{what}", self._endpoint(self._download, Question), methods=["POST"]),
        ]
        app = Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=self._guard)])
        config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", lifespan="off")
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until Ctrl-C or ``stop``."""
        self._server.run([self._listener])

    def stop(self) -> None:
        self._server.should_exit = True

    async def _guard(self, request: Request, go_on: RequestResponseEndpoint) -> Response:
        host = request.headers.get("host")
        if host not in self._hosts or request.headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("The studio answers only its own page, on this machine.", 403)
        if not hmac.compare_digest(request.query_params.get("token", "").encode(), self._token.encode()):
            return PlainTextResponse(
                "Open the full address that glassmine studio printed when it started.", 403
            )
        response = await go_on(request)
        response.headers.update(
            {
                "Cache-Control": "no-store",
                "Referrer-Policy": "same-origin",
                "X-Content-Type-Options": "nosniff",
            }
        )
        return response

    async def _page(self, request: Request) -> Response:
        static, nonce = files("glassmine.studio") / "static", secrets.token_urlsafe(12)
        shared = files("glassmine.report") / "templates" / "page.css"
        style = "\n".join(sheet.read_text("utf-8") for sheet in (shared, static / "studio.css"))
        script = "\n".join((static / f"{name}.js").read_text("utf-8") for name in SCRIPTS)
        page = (static / "studio.html").read_text("utf-8")
        page = page.replace("<!-- style -->", f'<style nonce="{nonce}">\n{style}</style>')
        page = page.replace("<!-- script -->", f'<script type="module" nonce="{nonce}">\n{script}</script>')
        policy = (
            f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src 'self'; "
            "img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
        )
        return HTMLResponse(page, headers={"Content-Security-Policy": policy})

    def _endpoint(
        self, answer: Callable[[Any, str], object], body: type | None
    ) -> Callable[[Request], Awaitable[Response]]:
        """``answer(body, what)`` runs off the event loop, and has the builder to itself."""

        async def endpoint(request: Request) -> Response:
            try:
                given = body and msgspec.json.decode(await request.body(), type=body)
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                return _json({"refusal": f"The request is not understood: {error}."}, 400)

            def locked() -> object:
                with self._lock:
                    return answer(given, request.path_params.get("what", ""))

            return await run_in_threadpool(_answered, locked)

        return endpoint

    async def _automatic(self, request: Request) -> Response:
        """No edit bears on the automatic tree, so edits need not wait for it."""
        return await run_in_threadpool(_answered, lambda: self._views.automatic)

    def _setup(self, _: None, what: str) -> object:
        return self._views.setup()

    def _edit(self, edit: Edit, what: str) -> object:
        self._desk.edit(edit)
        return self._views.state()

    def _about(self, asked: Question, what: str) -> object:
        views, node = self._views, asked.node
        answers: dict[str, Callable[[], object]] = {
            "candidates": lambda: views.candidates(node),
            "column": lambda: views.column(node, asked.column),
            "preview": lambda: views.preview(node, asked.split),
            "rule": lambda: views.rule(node, asked.dialect),
            "rows": lambda: views.rows(node),
            "nuggets": lambda: views.nuggets(node),
        }
        return self._chosen(answers, what, asked)

    def _download(self, asked: Question, what: str) -> Response:
        from glassmine.store.models import encode_model

        builder = self._desk.builder
        makers: dict[str, Callable[[], object]] = {
            "model": lambda: encode_model(builder.model.fitted),
            "directives": builder.directives,
            "picture": lambda: builder.model.plot().svg(),
            "sql": lambda: builder.model.to_sql(dialect=asked.dialect),
            "report": builder.to_html,
        }
        return Response(self._chosen(makers, what, asked), media_type="application/octet-stream")

    def _chosen(self, options: dict[str, Callable[[], object]], what: str, asked: Question) -> object:
        if what not in options:
            raise unknown("request", what, options)
        self._desk.require_current(asked.revision)
        return options[what]()


def _answered(work: Callable[[], object]) -> Response:
    """A refusal is an ordinary answer, which the page shows beside the control."""
    try:
        with silenced():
            result = work()
    except GlassmineError as error:
        result = {"refusal": str(error), "stale": isinstance(error, StaleError)}
    return result if isinstance(result, Response) else _json(result)


def _json(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")
