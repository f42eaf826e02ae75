"""A real agent CLI's run, answered in the console (`make test-hosts`)."""

import json

import pytest
from playwright.sync_api import expect

from tests.support import card

pytestmark = pytest.mark.hosts


def test_a_run_goes_on_with_a_note_and_to_its_end_after_two_verdicts_in_the_console(host, repo, console, page):
    heard = []

    def script():
        yield
        yield json.dumps({"outcome": "more", "card": json.loads(card())})
        yield host.shell("echo first try > app.txt && echo outside > other.txt")
        yield '{"outcome": "pass"}'
        heard.append((yield '{"outcome": "pass"}'))
        yield host.shell("echo second try > app.txt")
        yield '{"outcome": "pass"}'
        yield '{"outcome": "pass"}'
        yield '{"outcome": "done"}'

    worktree = repo.init_worktree()
    host.model.play(script())
    page.context.set_default_timeout(120_000)
    with worktree.spawn("run", "--agent", host.name, "--stay", "--ahead", "0", "--max-minutes", "4") as run:
        try:
            page.goto(console.url)
            page.get_by_role("link", name="First wait").click()
            expect(page.locator("main")).to_contain_text("+first try")
            page.fill("[name=note]", "Try once more")
            page.click("button.amend")
            page.get_by_role("link", name="This loop").click()
            page.get_by_text("+second try").wait_for()
            page.click("button.ok")
            page.get_by_role("link", name="This loop").click()
            page.get_by_text("The loop ran to its end").wait_for()
            assert run.wait(60) == 0
        finally:
            run.terminate()
    assert "Try once more" in heard[0]
    assert worktree.git("show", "HEAD:app.txt") == "second try"
    assert worktree.trailers()["Loop-Approved"] == "Tester via console"
