"""Start the dashboard, and use it as a person would. The benchmarks drive it through this too."""

import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

APP = Path(__file__).parents[2] / "app.py"
PATIENCE = 60_000


@contextmanager
def serve(command=(sys.executable, "-m", "streamlit", "run", str(APP)), **options):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    process = subprocess.Popen(
        [*command, f"--server.port={port}", "--server.headless=true"], stdout=subprocess.DEVNULL, **options
    )
    try:
        for _ in range(600):
            assert process.poll() is None, "the server stopped"
            with suppress(OSError), urllib.request.urlopen(f"{url}/_stcore/health", timeout=5):
                break
            time.sleep(0.1)
        yield SimpleNamespace(url=url, pid=process.pid)
    finally:
        process.kill()
        process.wait()


class Visitor:
    def __init__(self, browser, url, width=1280, height=900, scheme="light", context=None):
        self.url, self.outside_requests = url, []
        context = context or browser.new_context(viewport={"width": width, "height": height}, color_scheme=scheme)
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE)
        self.page.route(lambda address: not address.startswith((url, "data:", "blob:")), self._refuse)

    def _refuse(self, route):
        self.outside_requests.append(route.request.url)
        route.abort()

    def open(self, path=""):
        self.page.goto(f"{self.url}/{path}")
        self.page.locator("h1").first.wait_for()
        return self.settle()

    def reload(self):
        self.page.reload()
        self.page.locator("h1").first.wait_for()
        return self.settle()

    def another_tab(self):
        return Visitor(None, self.url, context=self.page.context)

    def settle(self):
        """Wait until the script has been at rest for a moment, and insist that it did not crash."""
        # Counting looks rather than milliseconds, it waits longer on a busy machine.
        self.page.evaluate("window.quietLooks = 0")
        self.page.wait_for_function(
            """() => {
                const state = document.querySelector('[data-testid=stApp]').dataset.testScriptState;
                const loading = document.querySelector('[data-testid=stSkeleton]');
                if (state !== 'notRunning' || loading) window.quietLooks = 0;
                return ++window.quietLooks > 9;
            }""",
            polling=50,
        )
        assert not self.page.get_by_test_id("stException").count(), self.text
        return self

    @property
    def text(self):
        return self.page.get_by_test_id("stMain").inner_text().replace("\u2060", "")

    def go_to(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title, exact=True).click()
        return self.settle()

    def click(self, text):
        self.page.get_by_test_id("stMain").get_by_text(text, exact=True).locator("visible=true").first.click()
        return self.settle()

    def choose(self, label, *options):
        """Pick options of a select box or a multiselect by typing them."""
        for option in options:
            box = self.page.get_by_role("combobox", name=label).locator("visible=true").first
            box.click()
            box.fill(option)
            self.page.get_by_role("option", name=option, exact=True).click()
            self.page.locator("h1").first.click()
            self.settle()
        return self

    def type(self, label, text):
        box = self.page.get_by_role("textbox", name=label).locator("visible=true").first
        box.fill(text)
        box.press("Control+Enter" if box.evaluate("box => box.tagName") == "TEXTAREA" else "Enter")
        return self.settle()

    def give_role(self, role, *names):
        """On the Data page. The role is "Actionable", "Confounder" or "Not used"."""
        self.choose("Set many at once", *names).page.get_by_role("button", name=role, exact=True).click()
        return self.settle()

    def assign(self, actionable, confounders=()):
        """Exactly these roles, whatever they were before."""
        everything = ["All actionable columns"] * ("Actionable: none" not in self.text)
        everything += ["All confounders"] * ("Confounders: none" not in self.text)
        self.give_role("Not used", *everything).give_role("Actionable", *actionable)
        return self.give_role("Confounder", *confounders) if confounders else self

    def upload(self, path, position=0):
        field = self.page.locator("input[type=file]").nth(position).element_handle()
        field.set_input_files(path)
        self.page.wait_for_function("field => !field.isConnected", arg=field)  # an empty one takes its place
        return self.settle()

    def download(self, text):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=text).click()
        return Path(started.value.path()).read_bytes()

    def leave(self):
        self.page.context.close()
