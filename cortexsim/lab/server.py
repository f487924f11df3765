"""The lab as a page, served to this machine only."""

import asyncio
import signal
import socket
import webbrowser
from typing import Any

from cortexsim._util import checks
from cortexsim.errors import SettingError
from cortexsim.io.opening import PathLike
from cortexsim.lab.bench import Bench
from cortexsim.lab.parts import pn
from cortexsim.lab.uploads import MOST_BYTES_AT_ONCE
from cortexsim.lab.view import Lab

LOOPBACK = "127.0.0.1"
USUAL_PORT = 5006


def serve(
    graph: PathLike = "Grid",
    images: PathLike | None = None,
    port: int | None = None,
    browser: bool = True,
) -> None:
    """Serve the lab until interrupted. Each tab gets a Lab of its own.

    Args:
        port: by default 5006, or any free one if that is busy. 0 takes any free one.
        browser: open the page.
    """
    from bokeh.settings import settings

    # Bad arguments show here, and the first tab finds the compiled kernels ready.
    rehearsal = Bench(graph, images=images)
    rehearsal.tick()
    rehearsal.close()
    del rehearsal

    port = _free_port(port)
    origins = [f"{LOOPBACK}:{port}", f"localhost:{port}"]
    # Set like this, they outrank whatever the environment says for other Bokeh programs.
    settings.allowed_ws_origin, settings.resources = origins, "server"
    server = pn.io.server.get_server(
        lambda: Lab(graph, images=images),
        port=port,
        address=LOOPBACK,
        websocket_origin=origins,
        title="cortexsim lab",
        location=False,
        websocket_max_message_size=2 * MOST_BYTES_AT_ONCE,
        unused_session_lifetime_milliseconds=5_000,
        check_unused_sessions_milliseconds=1_000,
    )
    # Ending as Ctrl+C does lets the uploads be deleted on the way out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server.io_loop.add_callback(
        lambda: asyncio.get_running_loop().set_exception_handler(_unless_tab_closed)
    )
    server.start()
    address = f"http://{origins[0]}/"
    print(f"The lab is at {address}\nPress Ctrl+C to close it.", flush=True)
    if browser:
        server.io_loop.run_in_executor(None, webbrowser.open, address)
    server.io_loop.start()


def _unless_tab_closed(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """A frame on its way to a tab that has just closed is no cause for a traceback."""
    from tornado.websocket import WebSocketClosedError

    if not isinstance(context.get("exception"), WebSocketClosedError):
        loop.default_exception_handler(context)


def _free_port(wanted: int | None) -> int:
    port = USUAL_PORT if wanted is None else checks.integer("port", wanted, 0, 65_535)
    try:
        with socket.create_server((LOOPBACK, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        if wanted is None:
            return _free_port(0)
        raise SettingError(
            f"Port {port} is in use or not allowed. Leave out --port, and a free one is taken."
        ) from error
