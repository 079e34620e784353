"""Every notebook in a real JupyterLab, driven through Chromium on loopback, with progress bars on.

Nothing is compiled when Lab starts, unless NUMBA_CACHE_DIR is set. Without a browser this is skipped,
unless EPIKIT_REQUIRE_BROWSER=1. It waits for states, so a slow machine passes too.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
import numpy as np
import pytest

import epikit
from epikit.widgets.action import DOUBLE_CLICK

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
PATIENCE = 300  # seconds; a first run on a busy machine also compiles the library
OFFLINE_CHROMIUM = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--no-proxy-server"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
OFFLINE_LAB = {
    "LabApp": {
        "news_url": None,
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
        "expose_app_in_browser": True,
    },
    "ServerApp": {
        "ip": "127.0.0.1",
        "port": 0,
        "open_browser": False,
        "allow_root": True,
        "jpserver_extensions": {"jupyter_lsp": False},
        "tornado_settings": {"page_config_data": {"buildCheck": False, "buildAvailable": False}},
    },
}
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false"},  # or it asks
    "notebook-extension/tracker": {"windowingMode": "none"},  # or only the cells in view are drawn
}
TROUBLE = """[data-mime-type="application/vnd.jupyter.stderr"], .jupyter-widgets-error-widget, mjx-merror"""
KERNEL_IS_IDLE = """() => {
    const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
    return kernel?.connectionStatus === "connected" && kernel.status === "idle";
}"""


@pytest.fixture(scope="module")
def lab(chromium, tmp_path_factory):
    """The address and token of a Lab for the tests' folders, with none of this user's settings."""
    if not chromium:
        stop = pytest.fail if os.environ.get("EPIKIT_REQUIRE_BROWSER") == "1" else pytest.skip
        stop("the browser test needs Playwright, and Chromium on PATH")
    root, home, token = (
        tmp_path_factory.getbasetemp(),
        tmp_path_factory.mktemp("jupyter"),
        secrets.token_hex(),
    )
    shutil.copytree(ROOT / "docs", root / "docs")
    (config := home / "lab.json").write_text(json.dumps(OFFLINE_LAB))
    for name, values in SETTINGS.items():
        file = home / f"JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(values))
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = os.environ | {name: str(home / name) for name in folders} | {"JUPYTER_TOKEN": token}
    env.setdefault("NUMBA_CACHE_DIR", str(home / "numba"))
    del env["TQDM_DISABLE"]
    server = subprocess.Popen([sys.executable, "-m", "jupyterlab", f"--config={config}"], cwd=root, env=env)
    try:
        yield f"http://127.0.0.1:{port_of(server, home)}/", token
    finally:
        server.terminate()  # it stops its kernels
        with suppress(subprocess.TimeoutExpired):
            server.wait(60)
        server.kill()


def port_of(server, home):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(StopIteration, json.JSONDecodeError):
            return json.loads(next(home.glob("*/jpserver-*.json")).read_bytes())["port"]
        time.sleep(0.2)
    pytest.fail("JupyterLab did not start")


@pytest.fixture(scope="module")
def page(chromium, lab):
    """One page for all notebooks, as loading Lab takes longer than some of them do."""
    from playwright.sync_api import expect, sync_playwright

    (address, token), requests = lab, []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE_CHROMIUM, timeout=0)
        page = browser.new_page(viewport={"width": 1400, "height": 1300})
        page.set_default_timeout(1000 * PATIENCE)
        expect.set_options(timeout=1000 * PATIENCE)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"{address}lab?token={token}")
        page.wait_for_function("window.jupyterapp?.restored.then(() => true)")
        yield page
        browser.close()
    assert not [url for url in requests if not url.removeprefix("blob:").startswith((address, "data:"))]


class Reader:
    """What a person does with an open notebook."""

    def __init__(self, page, file):
        from playwright.sync_api import expect

        self.page, self.folder, self.expect = page, file.parent, expect
        self.command("docmanager:open", path=f"{file.parent.name}/{file.name}")
        page.wait_for_function(KERNEL_IS_IDLE)
        page.evaluate("void (window.notebook = jupyterapp.shell.currentWidget)")
        self.command("notebook:run-all-cells")
        self.figure = page.locator(".live-figure:visible").first

    def command(self, name, **args):
        self.page.evaluate(
            "([name, args]) => jupyterapp.commands.execute(name, args).then(() => {})", [name, args]
        )

    def notebook(self):
        return nbformat.reads(self.page.evaluate("JSON.stringify(notebook.model.toJSON())"), 4)

    def close(self):
        self.page.evaluate("""async () => {
            await notebook.sessionContext.shutdown();
            for (const widget of [...jupyterapp.shell.widgets("main")]) widget.dispose();
        }""")

    @contextmanager
    def redrawn(self):
        self.page.wait_for_function(KERNEL_IS_IDLE)
        old = self.figure.get_attribute("src")
        yield
        self.expect(self.figure).not_to_have_attribute("src", old)
        self.page.wait_for_function("image => image.naturalWidth > 200", arg=self.figure.element_handle())

    def slide(self, label=""):
        slider = self.page.locator(".widget-slider:visible", has_text=label).first.get_by_role("slider")
        with self.redrawn():
            slider.press("ArrowLeft" if float(slider.get_attribute("aria-valuenow")) else "ArrowRight")

    def button(self, name):
        return self.page.locator(".jp-OutputArea").get_by_role("button", name=name)

    def upload(self, label, name, content):
        with self.page.expect_file_chooser() as chooser:
            self.button(f"Upload {label}").click()
        chooser.value.set_files({"name": name, "mimeType": "image/png", "buffer": content})

    def type_path(self, label, path):
        (box := self.page.get_by_placeholder(f"path of {label}")).fill(path)
        box.press("Enter")

    def is_told(self, text):
        self.expect(self.page.locator(".widget-html [role=status]", has_text=text)).to_be_visible()


def use_the_playground(reader):
    folder, results = reader.folder, reader.folder / "out/deep"
    assert [file.name for file in results.iterdir()] == ["00_overview.png"]
    reader.upload("a picture", "<b>notes $1 $2.png", b"not a picture")
    reader.is_told("<b>notes $1 $2.png")

    large = np.random.default_rng(0).integers(0, 256, (2000, 2000, 3), np.uint8)  # 12 MB
    epikit.write_image(folder / "large.bmp", large)
    with reader.redrawn():
        reader.upload("a picture", "large.bmp", (folder / "large.bmp").read_bytes())
    reader.is_told("Opened large.bmp")
    reader.button("Save at full size").click()
    reader.expect(reader.page.locator(".widget-hprogress")).to_have_count(1)
    reader.command("notebook:interrupt-kernel")
    reader.is_told("you interrupted it")
    reader.expect(reader.page.locator(".widget-hprogress")).to_have_count(0)

    reader.type_path("a picture", '"later.jpg"')
    reader.is_told("No such file")
    shutil.copy(folder / "photo.jpg", folder / "later.jpg")
    with reader.redrawn():
        reader.type_path("a picture", '"later.jpg"')
    reader.slide("error allowed")
    reader.page.wait_for_timeout(1000 * DOUBLE_CLICK)  # or the click would count as the last one's twin
    reader.button("Save at full size").dblclick()
    reader.is_told(f"Saved {results / '00_upscale.png'}")
    reader.slide("error allowed")  # by now a second save would be done
    assert sorted(file.name for file in results.iterdir()) == ["00_overview.png", "00_upscale.png"]
    assert epikit.read_image(results / "00_upscale.png").shape == (97, 131, 3)

    reader.page.get_by_role("link", name="every function").click()
    reader.expect(reader.page.locator(".jp-MarkdownViewer h1")).to_be_visible()


def use_the_workbench(reader):
    page, folder = reader.page, reader.folder
    reader.slide("wipe")
    reader.upload("a picture or clip", "mine.png", (folder / "color16.tif").read_bytes())
    reader.is_told("Opened mine.png, which is 131 pixels wide and 97 high")
    page.get_by_label("task", exact=True).select_option("remove an object")
    (canvas := page.locator(".jp-OutputArea canvas")).click(trial=True)
    box = canvas.bounding_box()
    for down in 0.5, 0.1:
        page.mouse.move(box["x"] + 0.25 * box["width"], box["y"] + down * box["height"])
        page.mouse.down()
        page.mouse.move(box["x"] + 0.75 * box["width"], box["y"] + down * box["height"], steps=5)
        page.mouse.up()
    reader.button("Undo a stroke").click()
    reader.button("Run and save").click()
    reader.is_told("mine_inpainted.png")
    reader.slide("wipe")

    before, after = (
        epikit.read_image(folder / name) for name in ("color16.tif", "results/mine_inpainted.png")
    )
    rows, columns = np.nonzero((before != after).any(axis=2))
    assert after.dtype == np.uint16
    assert np.allclose([rows.min(), rows.max(), columns.min(), columns.max()], [46, 50, 31, 99], atol=1.5)

    page.get_by_label("or try a sample").select_option("a small clip")
    reader.is_told("The reference is plant_keys")
    page.wait_for_timeout(1000 * DOUBLE_CLICK)  # or the click would count as the last one's twin
    reader.button("Run and save").click()
    reader.is_told("plant_upscaled.mp4")
    reader.expect(page.locator(".jp-OutputArea video")).to_be_visible()
    reader.slide("frame")


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_reader_runs_it_on_their_own_files(path, page, own_files, own_run):
    reader = Reader(page, copy := own_run.prepare(path, own_files))
    try:
        own_run.check(reader.notebook(), copy)
        if use := {"00_start_here": use_the_playground, "12_workbench": use_the_workbench}.get(path.stem):
            use(reader)
        elif "widgets.slider(" in path.read_text(encoding="utf-8"):
            reader.figure = page.locator(".live:has(.widget-slider) .live-figure").first
            reader.slide()
        for solution in page.locator(".jp-RenderedMarkdown details").all():
            assert solution.locator("pre").count() and solution.get_attribute("open") is None
        assert not page.locator(TROUBLE).all_inner_texts()
    finally:
        page.screenshot(path=own_files / "screen.png")  # to see why it failed
        reader.close()
