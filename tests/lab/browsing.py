"""The lab in a real Chromium, used as a person uses it."""

import contextlib
import os
import re
import shutil
import subprocess
import sys

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
CHROMIUM = next(filter(None, map(shutil.which, BROWSERS)), None)
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@contextlib.contextmanager
def served(*arguments, **environment):
    """Run `cortexsim lab`, and yield its address."""
    command = [sys.executable, "-m", "cortexsim", "lab", "--no-browser", *map(str, arguments)]
    environment = os.environ | environment
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS) as browser,
    ):
        yield browser


class Tab:
    """A page of the lab. `strays` lists requests to other addresses, which are never sent."""

    def __init__(self, context, address):
        self.page, self.strays, self.errors = context.new_page(), [], []
        elsewhere = re.compile(f"^(?!(http|ws){re.escape(address.removeprefix('http'))})")
        self.page.route(elsewhere, self._stop)
        self.page.route_web_socket(elsewhere, lambda socket: self.strays.append(socket.url))
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.goto(address)
        self.maps = self.page.locator(".map")
        self.status = self.page.locator("p[role=status]")

    def _stop(self, route):
        self.strays.append(route.request.url)
        route.abort()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def choose(self, menu, option):
        self.page.get_by_label(menu, exact=True).select_option(label=option)

    def click_neuron(self, row, column, side=0, size=10):
        # Asked of the map itself, because the picture in it may be replaced at any moment.
        measure = "map => map.shadowRoot.querySelector('.clickable').getBoundingClientRect()"
        box = self.maps.nth(side).evaluate(measure)
        across, down = (column + 0.5) / size, (row + 0.5) / size
        self.page.mouse.click(box["x"] + across * box["width"], box["y"] + down * box["height"])

    def upload(self, what, name, content):
        with self.page.expect_file_chooser() as chooser:
            self.press(f"Upload {what}")
        chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})

    def step(self, side=0):
        return self.maps.nth(side).locator(".step")

    def number(self, selector):
        return float(self.page.locator(selector).first.text_content().replace("−", "-"))
