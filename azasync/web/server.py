"""The server: the page's files, and one websocket for each tab."""

import asyncio
import socket
import sys
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from aiohttp import WSCloseCode, WSMsgType, web
from aiohttp.typedefs import Handler

from azasync.errors import AzasyncError
from azasync.web.address import LOOPBACK
from azasync.web.boards import Json, piece_picture
from azasync.web.catalog import FIRST, Catalog
from azasync.web.source import Source
from azasync.web.tab import Tab

STATIC = Path(__file__).parent / "static"
CHART_JS = Path(str(files("chartkick") / "django/static/chartkick/Chart.bundle.js"))
MAX_REQUEST_BYTES = 1 << 20
SWITCH_SECONDS = 0.001  # How long a busy thread keeps the others waiting.
HEADERS = {
    # Nothing from elsewhere, no inline script, and no other site's frame. The pieces' SVG has inline styles.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # The browser checks its copy, so an upgrade shows at once.
}


async def serve(source: Source, listener: socket.socket, stop: asyncio.Event) -> None:
    """Serve the page on `listener` until `stop` is set."""
    sys.setswitchinterval(SWITCH_SECONDS)
    runner = web.AppRunner(make_app(source), access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        await stop.wait()
    finally:
        await runner.cleanup()


def make_app(source: Source) -> web.Application:
    """The page, which shows `source` unless a tab chooses another."""
    catalog = Catalog(source)

    async def talk(request: web.Request) -> web.WebSocketResponse:
        connection = web.WebSocketResponse(max_msg_size=MAX_REQUEST_BYTES, compress=False)
        await connection.prepare(request)

        async def send(answer: Json) -> None:
            with suppress(ConnectionError):  # The tab has just closed.
                await connection.send_json(answer)

        try:
            shown = await asyncio.to_thread(catalog.open, request.query.get("show", FIRST))
        except AzasyncError as error:
            await send({"refusal": str(error)})
            await connection.close()
            return connection
        tab = Tab(catalog, shown, send)
        try:
            async for message in connection:
                tab.receive(message.data if message.type == WSMsgType.TEXT else "")
        except ValueError:
            await connection.close(code=WSCloseCode.UNSUPPORTED_DATA)
        finally:
            await tab.close()
        return connection

    app = web.Application(middlewares=[_refuse_foreign_requests])
    app.on_response_prepare.append(_add_headers)
    app.router.add_get("/", _index)
    app.router.add_get("/socket", talk)
    app.router.add_get("/chart.js", _chart_js)
    app.router.add_get("/pieces/{name:[wb][PNBRQK]}.svg", _piece)
    app.router.add_static("/static", STATIC)
    return app


@web.middleware
async def _refuse_foreign_requests(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Keep out other sites' pages, which a browser lets reach this port.

    Such a page shows in the Origin header or, if its name was made to resolve to this computer, in the Host header.
    Any port will do in Host, since ssh may have forwarded another.
    """
    host = request.headers.get("Host", "")
    own_origin = f"http://{host}"
    name, _, port = host.partition(":")
    is_local = name in (LOOPBACK, "localhost") and (port.isdigit() or not port)
    if not is_local or request.headers.get("Origin", own_origin) != own_origin:
        raise web.HTTPForbidden(text="azasync answers only its own page, at 127.0.0.1 or localhost.")
    return await handler(request)


async def _add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


async def _index(_request: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / "index.html")


async def _chart_js(_request: web.Request) -> web.FileResponse:
    return web.FileResponse(CHART_JS)


async def _piece(request: web.Request) -> web.Response:
    return web.Response(text=piece_picture(request.match_info["name"]), content_type="image/svg+xml")
