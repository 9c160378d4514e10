"""Chromium from PATH, and a tab in which any fault of a page fails the test."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from support.project import need

_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
_PATIENCE = 60_000


@contextmanager
def chromium():
    program = need("chromium")
    expect.set_options(timeout=_PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OFFLINE)


@contextmanager
def tab(browser):
    """Faults are an exception, a breach of the content security policy and a server's error."""
    faults = []
    with browser.new_context() as context:
        context.set_default_timeout(_PATIENCE)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("response", lambda reply: reply.status >= 500 and faults.append(reply.url))
        yield page
    assert not faults


def visit(page, server, path):
    page.goto(server.url + path)
    expect(page.locator("#connection")).to_have_text("Live")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def state(page):
    return page.locator("#lead .badge")
