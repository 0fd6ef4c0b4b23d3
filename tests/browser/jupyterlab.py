"""A real JupyterLab on the loopback address, and a real Chromium to drive it."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import sync_playwright

PATIENCE_MS = 80_000  # generous, because other tests share the cores
ACTIVATED_PATH = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--use-fake-device-for-media-stream",
]
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},  # every cell is on the page
}


@contextmanager
def server(root, **environment):
    """Runs JupyterLab in `root`, with settings of its own. Gives (address, token)."""
    with tempfile.TemporaryDirectory() as scratch:
        home, token = Path(scratch), secrets.token_hex(16)
        for plugin, settings in _SETTINGS.items():
            path = home / "config/lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(settings))
        environment = {
            **os.environ,
            "PATH": ACTIVATED_PATH,
            "JUPYTER_CONFIG_DIR": str(home / "config"),
            "JUPYTER_DATA_DIR": str(home / "data"),
            "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
            "IPYTHONDIR": str(home / "ipython"),
            "JUPYTER_TOKEN": token,
            **environment,
        }
        command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
        command += ["--ip=127.0.0.1", "--port=0", "--LabApp.expose_app_in_browser=True"]
        command += ["--LabApp.extension_manager=readonly", "--LabApp.news_url=None"]
        with (home / "log").open("w") as log:
            process = subprocess.Popen(command, cwd=root, env=environment, stdout=log, stderr=log)
        try:
            yield _address(process, home), token
        finally:
            process.terminate()
            process.wait()


def _address(process, home):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while process.poll() is None and time.monotonic() < deadline:
        # The page that opens the browser is written after the file with the address.
        if any(home.glob("runtime/jpserver-*-open.html")):
            return json.loads(next(home.glob("runtime/jpserver-*.json")).read_text())["url"]
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{(home / 'log').read_text()}")


@contextmanager
def chromium(microphone=None):
    """Chromium, whose microphone plays the WAV file `microphone` once each time it is opened."""
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    executable = next(filter(None, map(shutil.which, names)), None)
    if not executable:
        raise RuntimeError("the browser tests need chromium on PATH, or its path in CHROMIUM")
    flags = [*_FLAGS, f"--use-file-for-fake-audio-capture={microphone}%noloop"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=executable, args=flags if microphone else _FLAGS
        )
        try:
            yield browser
        finally:
            browser.close()


class Lab:
    """One tab of JupyterLab. `outside` lists whatever it tried to fetch from another host."""

    def __init__(self, browser, address, token, width=1200, height=900):
        self.context = browser.new_context(viewport={"width": width, "height": height})
        self.context.set_default_timeout(PATIENCE_MS)
        self.page = self.context.new_page()
        self.outside, self.errors = [], []
        self.context.route(lambda url: not url.startswith(address), self._refuse)
        self.page.on("pageerror", lambda error: self.errors.append(error.stack or str(error)))
        self.address, self._token = address, token

    def _refuse(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def start(self):
        self.page.goto(f"{self.address}lab?reset&token={quote(self._token)}")
        self.page.wait_for_function("window.jupyterapp")
        self.page.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft())")
        return self

    def command(self, name, **arguments):
        script = "([name, args]) => jupyterapp.commands.execute(name, args).then(() => null)"
        self.page.evaluate(script, [name, arguments])

    def open(self, path):
        """Opens a notebook and waits for its kernel. Gives the notebook's element."""
        self.command("docmanager:open", path=path)
        self.page.wait_for_function(
            """path => {
                const tab = jupyterapp.shell.currentWidget;
                return tab?.context?.path === path
                    && tab.sessionContext.session?.kernel?.status === "idle";
            }""",
            arg=path,
        )
        return self.page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)")

    def run_all(self):
        self.command("notebook:run-all-cells")

    def lose_kernel(self, how):
        """`how` is "restart" or "shutdown"."""
        session = "jupyterapp.shell.currentWidget.sessionContext"
        self.page.evaluate(f"{session}.{'restartKernel' if how == 'restart' else how}()")

    def theme(self, name):
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        self.page.wait_for_function(f"document.body.dataset.jpThemeName == 'JupyterLab {name}'")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def close_all(self):
        self.page.evaluate(
            """async () => {
                for (const tab of [...jupyterapp.shell.widgets("main")]) tab.dispose();
                await jupyterapp.serviceManager.sessions.shutdownAll();
            }"""
        )

    def played(self, count=1):
        """The sounds that the page has begun to play, once there are `count`."""
        self.page.wait_for_function(f"played.length >= {count}")
        return self.page.evaluate("played.splice(0)")
