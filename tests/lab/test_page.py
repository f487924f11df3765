"""`cortexsim lab` as a user meets it: its server, and its page in Chromium."""

import contextlib
import http.client
import re
import socket
import time
import tomllib
import zipfile
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
from lab.browsing import CHROMIUM, Tab, chromium, served

from cortexsim.cli import main
from cortexsim.experiments import Experiment, Model

pytest.importorskip("panel")
expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=throw(1)>"


@pytest.fixture(scope="module")
def temporary(tmp_path_factory):
    return tmp_path_factory.mktemp("temporary")


@pytest.fixture(scope="module")
def address(temporary):
    """A lab whose usual port is taken, in an environment that would loosen other Bokeh servers."""
    environment = {"BOKEH_ALLOW_WS_ORIGIN": "*", "BOKEH_RESOURCES": "cdn", "TMPDIR": str(temporary)}
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # Then it is taken already.
            stack.enter_context(socket.create_server(("127.0.0.1", 5006)))
        yield stack.enter_context(served(**environment))


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("there is no Chromium on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_tab(browser, address):
    """Opens a tab at step 0. Every tab must end without a script error or an outside request."""
    tabs = []

    def open_tab():
        tabs.append(tab := Tab(context, address))
        expect(tab.step()).to_have_text(re.compile("step [1-9]"))
        tab.press("Reset")
        expect(tab.step()).to_have_text("step 0")
        return tab

    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        yield open_tab
    assert [fault for tab in tabs for fault in tab.strays + tab.errors] == []


def test_a_lesson_and_its_download(open_tab):
    tab = open_tab()
    page = tab.page
    tab.choose("Beside it", "Shuffled grid")
    expect(tab.step(1)).to_have_text("step 0")
    tab.click_neuron(0, 3)
    expect(page.locator(".label")).to_have_text("Neuron (0, 3)")
    expect(page.locator(".clickable .mark.sender")).to_have_count(5)

    for phase in ("present", "fire", "deliver"):
        tab.press("Next phase")
        expect(page.locator("[aria-current]")).to_have_text(phase)
    heard = sum(map(float, page.locator(".received").all_text_contents()))
    assert tab.number(".v .value") == pytest.approx(heard, abs=0.03)
    epsilon = tab.number(".y .value") + 0.9 * heard
    assert tab.number(".pooled .value") == pytest.approx(epsilon, abs=0.04)
    tab.press("Finish step")
    expect(tab.step()).to_have_text("step 1")

    tab.press("Play")
    tab.press("Wire")
    tab.click_neuron(8, 8)
    expect(tab.status).to_have_text("Added the edge (8, 8) ↔ (0, 3).")
    tab.click_neuron(0, 2)
    expect(tab.status).to_have_text("Cut the edge (0, 2) ↔ (0, 3).")
    tab.press("Lesion")
    tab.click_neuron(1, 3)
    expect(tab.status).to_have_text("Lesioned neuron (1, 3).")
    expect(page.locator(".inbox .sender")).to_have_text(["(0, 4)", "(1, 2)", "(1, 4)", "(8, 8)"])
    page.get_by_role("slider").press("ArrowLeft")
    expect(page.locator(".sheet")).to_contain_text("α = 0.89")
    tab.press("Pause")
    with page.expect_download() as download:
        tab.press("Download")

    with zipfile.ZipFile(download.value.path()) as bundle:
        model = Model(tomllib.loads(bundle.read("model.toml").decode()))
        weights = np.load(bundle.open("result.npz"))["weights"]
    assert len(model.table["events"]) == 4
    assert np.array_equal(Experiment.prepare(model).run().weights, weights)

    for width, height in ((1280, 720), (1920, 1080), (1024, 768)):
        page.set_viewport_size({"width": width, "height": height})
        for part in page.locator("button, select, .fitted, .order, p[role=status]").all():
            expect(part).to_be_in_viewport(ratio=0.99)


def test_tabs_are_independent_and_bad_uploads_are_messages(open_tab, tmp_path, temporary):
    first, second = open_tab(), open_tab()
    first.upload("images", f"{MARKUP}.png", b"not a picture")
    expect(first.page.locator("p.error")).to_contain_text(f"Cannot read {MARKUP}.png")
    (tmp_path / "large.csv").write_bytes(bytes(51_000_000))
    first.page.locator("input[type=file]").first.set_input_files(tmp_path / "large.csv")
    expect(first.page.locator("p.error")).to_contain_text("past the limit of 50 MB")

    table = f"source,target,length,area\n{MARKUP},b,1,2\nb,c,3,4\nc,b,1,1\nc,{MARKUP},5,6\n"
    first.upload("graph", "cells.csv", table.encode())
    expect(first.page.locator("p.error")).to_contain_text("weight=")
    options = first.page.get_by_placeholder("File options")
    options.fill("weight=area")
    options.press("Enter")
    expect(first.status).to_contain_text("3 neurons")
    expect(first.page.locator(".figure .frame")).to_contain_text(MARKUP)
    first.press("Finish step")
    expect(first.step()).to_have_text("step 1")

    second.choose("Wiring", "Centre-surround")
    expect(second.page.locator(".heading b").first).to_have_text("Centre-surround")
    second.choose("Rule", "Hyvärinen")
    expect(second.page.locator("p.error")).to_contain_text("negative weight")
    expect(second.page.get_by_label("Rule")).to_have_value("Santana")
    expect(second.step()).to_have_text("step 0")
    expect(second.page.get_by_label("Wiring")).not_to_contain_text("cells.csv")
    expect(first.page.locator(".heading b").first).to_have_text("cells.csv weight=area")

    (upload,) = temporary.rglob("*cells.csv")
    first.page.close()
    deadline = time.monotonic() + 60
    while upload.exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not upload.exists(), "uploads go when their tab closes"
    second.press("Finish step")
    expect(second.step()).to_have_text("step 1")


def test_server_listens_on_loopback_only(address):
    port = urlsplit(address).port
    assert port != 5006
    children = [child for child in psutil.Process().children() if "lab" in child.cmdline()]
    sockets = [each for child in children for each in child.net_connections()]
    assert {each.laddr for each in sockets if each.status == "LISTEN"} == {("127.0.0.1", port)}


def test_only_the_page_itself_may_open_the_websocket(address):
    def answer(origin):
        headers = {"Connection": "Upgrade", "Upgrade": "websocket", "Origin": origin}
        headers |= {"Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": "A" * 22 + "=="}
        with contextlib.closing(http.client.HTTPConnection(urlsplit(address).netloc)) as server:
            server.request("GET", "/ws", headers=headers)
            return server.getresponse().status

    assert answer(address.rstrip("/")) == 101
    assert answer("http://example.org") == answer("http://127.0.0.1:1") == answer("null") == 403


def test_bad_arguments_are_messages(address, tmp_path, capsys):
    assert main(["lab", "--no-browser", "--port", str(urlsplit(address).port)]) == 1
    assert main(["lab", "--no-browser", "--images", str(tmp_path)]) == 1
    busy, empty = capsys.readouterr().err.splitlines()
    assert "is in use" in busy
    assert "no images" in empty


def test_in_a_notebook_the_lab_brings_its_own_styles(tmp_path):
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    cell = nbformat.v4.new_code_cell("import cortexsim as cs\ncs.lab.Lab('grid:3x3')")
    nbclient.NotebookClient(nbformat.v4.new_notebook(cells=[cell])).execute(cwd=tmp_path)
    shown = cell.outputs[-1].data["text/html"]
    assert "Neuron (1, 1)" in shown
    assert "ImportedStyleSheet" not in shown
