"""A real VS Code, as code-server in Chromium, with our extension installed from its .vsix."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys

from harness import MIDWORD, ROOT, SMOL, Client, eventually, run
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys

PROGRAMS = ROOT / ".deps/code-server/bin"
GHOST = ".ghost-text-decoration, .ghost-text-decoration-preview, .ghost-text"
OUR_SETTINGS = {"midword.program": str(MIDWORD), "midword.model": SMOL}
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "editor.fontSize": 16,
    "files.autoSave": "off",
    "security.workspace.trust.startupPrompt": "never",
}


class Window:
    def __init__(self, browser):
        self.browser = browser

    def text(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return "".join(self.browser.execute_script(script, selector)).replace("\xa0", " ")

    def wait_for(self, selector, text):
        eventually(lambda: text in self.text(selector), 120)

    def decorations(self):
        """They are drawn by style rules, and are no text of the page."""
        script = """return [...document.querySelectorAll('.view-line span')]
            .map(e => getComputedStyle(e, '::after').content).filter(text => text != 'none')"""
        return " ".join(self.browser.execute_script(script)).replace("\xa0", " ")

    def type(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def click(self, selector, text):
        self.wait_for(selector, text)
        found = self.browser.find_elements("css selector", selector)
        next(each for each in found if text in each.get_attribute("textContent")).click()

    def choose(self, label):
        """From the menu of the status item."""
        self.click(".statusbar-item", "midword")
        self.click(".quick-input-list .monaco-list-row", label)

    def control(self, key):
        ActionChains(self.browser).key_down(Keys.CONTROL).send_keys(key).key_up(
            Keys.CONTROL
        ).perform()

    def pick(self, words, shown):
        self.type(Keys.F1)
        self.wait_for(".quick-input-list", ":")
        self.type(Keys.BACKSPACE, words)
        self.wait_for(".quick-input-list .focused", shown)
        self.type(Keys.ENTER)

    def command(self, title):
        self.pick(">" + title, title)

    def wait_for_error(self, text):
        """In the list, since a toast goes away, and one from before the settings may come first."""
        self.wait_for(".statusbar", "midword: error")
        self.command("Notifications: Show Notifications")
        self.wait_for(".notifications-center .notification-list-item", text)

    def go_to(self, line, column):
        self.pick(f":{line}:{column}", f"line {line}")
        self.wait_for(".statusbar", f"Ln {line}, Col {column}")


def is_up(port):
    with contextlib.suppress(ConnectionError):
        return Client(port).raw("/healthz").status == 200


@contextlib.contextmanager
def code_server(home, settings, flags, vsix):
    (home / "data/User").mkdir(parents=True)
    (home / "data/User/settings.json").write_text(json.dumps(SETTINGS | settings))
    words = [PROGRAMS / "code-server", "--config", home / "config.yaml"]
    words += ["--user-data-dir", home / "data", "--extensions-dir", home / "extensions"]
    env = {"EXTENSIONS_GALLERY": "{}", "PATH": f"{PROGRAMS}:{os.environ['PATH']}"}
    env["XDG_DATA_HOME"] = str(home)
    env["VSCODE_CLI"] = "1"  # or extensions would get a login shell's PATH, and not this one
    run(*words[1:], "--install-extension", vsix, program=words[0], env=env)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words += ["--bind-addr", f"127.0.0.1:{port}", "--auth", "none", *flags]
    words += ["--disable-telemetry", "--disable-update-check", "--disable-proxy"]
    with subprocess.Popen(words, env=os.environ | env, start_new_session=True) as child:
        try:
            eventually(lambda: is_up(port), 120)
            yield port
        finally:
            os.killpg(child.pid, signal.SIGKILL)


@contextlib.contextmanager
def window_on(home, file, vsix, settings, is_trusted=True):
    """A window on the file's folder, with the file open."""
    options = webdriver.ChromeOptions()
    for flag in "headless=new no-sandbox disable-background-networking window-size=900,520".split():
        options.add_argument("--" + flag)
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with (
        code_server(home, settings, ["--disable-workspace-trust"] * is_trusted, vsix) as port,
        webdriver.Chrome(options, service) as browser,
    ):
        payload = json.dumps([["openFile", f"vscode-remote://127.0.0.1:{port}{file}"]])
        browser.get(f"http://127.0.0.1:{port}/?folder={file.parent}&payload={payload}")
        window = Window(browser)
        window.wait_for(".statusbar", "Ln 1, Col 1")
        window.wait_for(".statusbar", "midword")
        try:
            yield window
        finally:
            browser.save_screenshot(home / "last.png")


def vscode(home, file, settings=None, is_trusted=True):
    """With the plain extension, on this build and a small model."""
    run("pull", SMOL)
    vsix = run(ROOT / "scripts/vsix.py", home, program=sys.executable).stdout.decode().strip()
    return window_on(home, file, vsix, OUR_SETTINGS | (settings or {}), is_trusted)
