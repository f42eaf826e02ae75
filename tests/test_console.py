"""The console's pages in a real Chromium (`make test-web`)."""

import os
import sys

import pytest
from playwright.sync_api import expect

from geneseed_loop import Loop
from tests.night import Night, blocking, iteration
from tests.support import TOKEN, Pause, Repo, eventually

pytestmark = pytest.mark.web
HOSTILE = "<img src=x onerror=alert(1)><script>document.title='hacked'</script>"


@pytest.fixture
def waiting(repo, console, page):
    """The page is that of a loop that waits on its diff."""
    repo.init()
    repo.block()
    page.goto(console.url_of())


def link(page, name):
    return page.get_by_role("link", name=name).first


def press(page, name):
    page.get_by_role("button", name=name).click()


def shows(page, text, within="main"):
    expect(page.locator(within).first).to_contain_text(text)


def words(text):
    return "".join(text.replace("`", "").replace("│", "").split())


# The morning


def test_the_inbox_has_waits_then_work_then_finished_and_closed_loops(repo, tmp_path, console, page):
    page.goto(console.url)
    shows(page, "No loops yet")
    night = Night(tmp_path / "night", blocking("a"), blocking("b"))
    night.run()
    repo.init_worktree("Busy")
    repo.init_worktree("Ready").answer("done")
    gone = repo.init_worktree("Gone")
    gone.iterate(intent="Outlast the worktree")
    gone.answer("done")
    gone.loop("close")
    repo.git("worktree", "remove", "--force", gone.path)
    expect(page.locator("h2")).to_have_text(["Waiting for you", "At work", "Finished", "Closed"])
    expect(page.locator(".loops a")).to_have_text(["Task", "Busy", "Ready", "Gone"])
    assert page.title() == "(2) Inbox"
    shows(page, "Then iteration 2", ".loops li")
    shows(page, "calls, cost unknown", ".loops li")
    link(page, "Gone").click()
    shows(page, "Outlast the worktree", ".report")


def test_the_keyboard_leads_from_wait_to_wait_and_each_verdict_is_confirmed(repo, tmp_path, console, page):
    night = Night(tmp_path / "night", iteration("a", card="delete"), iteration("b"), blocking("c"))
    night.run()
    repo.init(title="Other")
    repo.block()
    page.goto(console.url)
    page.keyboard.press("n")
    shows(page, "Wait 1 of 2")
    expect(page.get_by_role("list", name="Rests on it")).to_contain_text("Iteration 2, a commit: Do b")
    shows(page, "a.txt", "[aria-label='The diff']")
    for onward in ("Next wait: Task", "Next wait: Other", "Nothing else waits"):
        page.focus("textarea[name=note]")
        page.wait_for_load_state()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(link(page, onward)).to_be_focused()
        shows(page, "Committed")
        page.keyboard.press("Enter")
    shows(page, "Nothing waits for you")
    assert len(night.commits) == 3
    assert repo.trailers()["Loop-Approved"] == "Tester via console"


def test_a_diff_has_colours_changed_words_folded_moves_and_the_old_tests_that_fail(repo, console, page):
    test = (
        "import unittest, shop\nclass T(unittest.TestCase):\n  def test_it(s):\n    s.assertEqual(shop.total(), {})\n"
    )
    moved = repo.read("long.txt")
    repo.commit({"shop.py": "def total():\n    return 100\n", "test_shop.py": test.format(100)})
    repo.init("--test", f"{sys.executable} -B -m unittest")
    files = {"shop.py": "def total():\n    return 2500\n", "test_shop.py": test.format(2500)}
    half = moved.index("line 40")
    repo.iterate(files | {"long.txt": moved[:half], "app.txt": moved[half:]})
    page.goto(console.url_of())
    expect(page.get_by_role("list", name="Old tests that now fail")).to_contain_text("test_it")
    shop = page.locator(".file", has=page.locator("summary code", has_text="shop.py")).last
    expect(shop.locator("mark")).to_have_text(["100", "2500"])
    keyword = shop.locator(".added .keyword")
    expect(keyword).to_have_text("return")
    expect(keyword).not_to_have_css("color", shop.evaluate("file => getComputedStyle(file).color"))
    shows(page, "19 more lines, moved to app.txt")


def test_a_finished_loop_shows_all_that_the_log_does_and_links_to_its_diffs(repo, console, page):
    repo.init()
    repo.block()
    repo.decide("no")
    repo.begin("other.txt", actions="delete", intent="Drop it")
    repo.decide("ok")
    repo.write({"other.txt": None})
    repo.answer("pass")
    repo.answer("pass")
    repo.answer("done", "--note", "I left the `parser` out")
    page.goto(console.url_of())
    shown = words(page.inner_text(".report"))
    logged = repo.loop("log")
    assert "Approved unseen" in logged
    assert "left the `parser` out" in logged
    for line in logged.partition("\n# ")[0].splitlines()[1:]:
        assert words(line) in shown
    page.locator("li", has_text="get it back").get_by_role("link").click()
    shows(page, "+outside")
    page.go_back()
    page.locator("li", has_text="not this diff").get_by_role("link").click()
    shows(page, "No one has seen this diff")
    shows(page, "file-removed", ".flag")


def test_a_note_a_tighter_preset_and_a_stop_reach_a_run_during_its_agents_call(tmp_path, console, page):
    night = Night(tmp_path / "night", iteration("a"))
    (night.folder / "hold-1").touch()
    with night.spawn() as run:
        try:
            eventually((night.folder / "holding").exists, seconds=60)
            page.goto(console.url)
            shows(page, "loop run is at work", ".work")
            link(page, "Task").click()
            page.fill("[name=note]", "Leave the parser alone")
            press(page, "Send the note")
            shows(page, "Your note is sent")
            expect(page.locator("[name=note]")).to_have_value("")
            page.select_option("select", "aggressive")
            press(page, "Apply")
            shows(page, "An agent is at work", "#refusal")
            page.select_option("select", "prudent")
            press(page, "Apply")
            shows(page, "The preset is prudent")
            press(page, "Stop the loop")
            shows(page, "stopped in the console")
            assert run.wait(60) == 4
        finally:
            run.terminate()
    status = Loop(night.repo.path).status()
    assert status["preset"] == "prudent"
    assert "Leave the parser alone" in [note["text"] for note in status["notes"]]


# Nothing typed is lost


def test_a_note_survives_every_redraw_and_a_restart(repo, console, page):
    repo.init()
    repo.iterate({f"many/{n}.txt": "x\n" for n in range(201)}, "app.txt")
    page.goto(console.url_of())
    note = page.locator("[name=note]")
    typed = "Keep the old name,\nand say why"
    note.fill(typed)
    page.reload()
    expect(note).to_have_value(typed)
    link(page, "More files").click()
    shows(page, "Files 201 to 201")
    expect(note).to_have_value(typed)
    page.select_option("select", "prudent")
    press(page, "Apply")
    shows(page, "The preset is prudent")
    expect(note).to_have_value(typed)
    Loop(repo.path).retune("balanced")
    link(page, "Look again").click()
    shows(page, "against balanced")
    expect(note).to_have_value(typed)
    console.stop()
    page.click("button.amend")
    shows(page, "does not answer", "#refusal")
    console.start()
    page.click("button.amend")
    shows(page, "Answered amend")
    assert typed in [note["text"] for note in Loop(repo.path).status()["notes"]]
    link(page, "This loop").click()
    expect(note).to_have_value("")


def test_a_note_is_still_shown_once_its_loop_takes_none(repo, waiting, page):
    page.fill("[name=note]", "Second thoughts")
    repo.decide("ok")
    repo.answer("done")
    page.reload()
    expect(page.get_by_label("Your note, which has not been sent")).to_be_visible()
    expect(page.get_by_label("Your note, which has not been sent")).to_have_value("Second thoughts")


# A verdict is given once, on what was seen


def test_two_clicks_send_one_verdict_and_the_button_is_busy_during_a_slow_hook(repo, tmp_path, waiting, page):
    pause = Pause(tmp_path)
    repo.hook("pre-commit", pause.line)
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    page.hover("button.ok")
    for _ in range(2):
        page.mouse.down()
        page.mouse.up()
        page.wait_for_timeout(100)
    with pause:
        expect(page.locator("button.ok")).to_have_attribute("aria-busy", "true")
        expect(page.locator("button.no")).to_be_disabled()
    shows(page, "Committed")
    shows(page, repo.head[:8])
    assert len(posts) == 1


def test_files_that_changed_unseen_are_not_approved(repo, waiting, page):
    base = repo.head
    repo.write({"late.txt": "unseen\n"})
    page.click("button.ok")
    shows(page, "Not approved: the files have changed")
    assert repo.head == base
    link(page, "Next wait").click()
    shows(page, "+unseen")
    page.click("button.ok")
    shows(page, "Committed")


def test_a_second_tab_is_told_how_the_wait_was_answered_and_cannot_answer_the_next(repo, waiting, page):
    deaf = page.context.new_page()
    deaf.route("**/news?*", lambda route: route.fulfill(status=204))
    deaf.goto(page.url)
    repo.decide("ok")
    answered = repo.head
    repo.iterate({"late.txt": "unseen\n"}, "app.txt")
    how = f"answered ok by Tester via script. Committed {answered[:8]}"
    shows(page, how, "#news")
    expect(page.locator("button.ok")).to_be_disabled()
    deaf.click("button.ok")
    shows(deaf, how, "#refusal")
    assert repo.head == answered


@pytest.mark.parametrize("width", [390, 1280])
def test_no_banner_moves_a_button(repo, waiting, page, width):
    page.set_viewport_size({"width": width, "height": 1600})
    place = page.locator("button.ok").bounding_box()
    Loop(repo.path).retune("prudent")
    shows(page, "has changed", "#news")
    page.click("button.amend")
    expect(page.locator("#refusal")).to_be_visible()
    assert page.locator("button.ok").bounding_box() == place


def test_each_loop_of_one_checkout_has_its_own_page(repo, console, page):
    repo.init(title="Older")
    repo.iterate(intent="The first one's work")
    page.goto(console.url_of("Older"))
    page.route("**/news?*", lambda route: route.fulfill(status=204))
    repo.git("switch", "-f", "main")
    repo.init(title="Newer")
    repo.block()
    press(page, "Stop the loop")
    shows(page, "not checked out", "#refusal")
    assert repo.state["status"] == "awaiting"
    page.goto(console.url)
    link(page, "Older").click()
    shows(page, "git switch loop/older")
    shows(page, "The first one's work")
    expect(page.locator("main button")).to_have_count(0)


# Large diffs, small screens


@pytest.mark.parametrize("card", ["logic", "delete"], ids=["a diff", "a card with its diff"])
def test_every_broken_signature_of_a_large_diff_is_flagged_first(tmp_path, console, page, card):
    def modules(parameters):
        return {f"z/m{n}.py": f"def f{n}({parameters}):\n    return a\n" for n in range(30)}

    def texts(word):
        return {f"a/{n}.txt": f"{word} {n}\nsame\n" for n in range(423)}

    work = iteration("a", card=card)
    work["card"]["writeSet"] = ["a", "z"]
    work["files"] = modules("a") | texts("new")
    Night(tmp_path, work, files=modules("a, b") | texts("old")).run()
    page.goto(console.url_of())
    shows(page, "453 files", ".totals")
    shows(page, "public-api (30)", ".totals")
    flagged = page.locator("summary", has=page.locator(".tag", has_text="public-api"))
    assert all(name.startswith("z/") for name in flagged.locator("code").all_inner_texts())
    assert flagged.count() == 30
    assert "z/" in page.locator("summary").first.inner_text()
    for way, files in (("More", "201 to 400"), ("More", "401 to 453"), ("Earlier", "201 to 400")):
        link(page, f"{way} files").click()
        shows(page, f"Files {files} of 453")


def test_on_a_phone_no_page_scrolls_sideways_and_titles_have_room(repo, console, page):
    title = "Reconcile the quarterly invoices with the ledger"
    path = "src/" + "unbroken" * 12 + ".py"
    repo.init(title=title)
    repo.iterate({path: f"x = '{'long' * 60}'\n"}, intent=title)
    commit = repo.head
    repo.block()
    page.set_viewport_size({"width": 390, "height": 800})
    loop = console.url_of(title)
    for url in (console.url, loop, loop.replace("?", f"/diff/{commit}?"), loop.partition("?")[0]):
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, url
    page.goto(console.url)
    assert link(page, title).bounding_box()["width"] > 200
    page.goto(loop)
    assert page.locator(".intent").bounding_box()["width"] > 200


# When things go away


def test_a_tab_follows_a_worktree_that_moves_and_says_when_the_loop_is_lost(repo, tmp_path, console, page):
    worktree = repo.init_worktree()
    page.goto(console.url_of())
    repo.git("worktree", "move", worktree.path, tmp_path / "moved")
    Repo(tmp_path / "moved").block()
    expect(page.locator("button.ok")).to_be_visible()
    os.rename(repo.path, tmp_path / "away")
    shows(page, "cannot be found", "#news")


def test_a_tab_says_that_the_console_is_down_and_goes_on_after_its_restart(repo, console, page, home):
    repo.init()
    repo.iterate({f"many/{n:02}.txt": f"file {n} here\n" for n in range(12)}, "app.txt")
    page.goto(console.url_of())
    console.stop()
    shows(page, "loop web start", "#news")
    page.click("summary >> nth=-1")
    shows(page, "does not answer", ".file:last-of-type")
    console.start()
    expect(page.locator("#news")).to_be_hidden()
    page.click("summary >> nth=-1")
    page.click("summary >> nth=-1")
    shows(page, "+file 11 here")
    console.stop()
    record = home / ".local/state/geneseed/console/server.json"
    record.write_text(record.read_text().replace('"token": "', '"token": "new'))
    console.start()
    shows(page, "loop web status", "#news")
    page.click("summary >> nth=-2")
    shows(page, "lacks the console's token", ".file:nth-last-of-type(2)")
    assert page.reload().status == 403
    expect(page.locator("#message")).to_have_css("border-radius", "8px")
    assert "Task" not in page.content()


# Words


def test_refusals_name_the_pages_controls_and_a_retry_that_fails_says_so(repo, waiting, page):
    expect(page.locator(".flag.blocking").first).to_have_css("color", "rgb(179, 38, 30)")
    page.click("button.amend")
    shows(page, "amend needs to say what to change: write that in the note.", "#refusal")
    expect(page.locator("#refusal code")).to_have_text("amend")
    repo.hook("pre-commit", "echo the hook says no; exit 1")
    while repo.state["at"].get("kind") != "error":
        if repo.state["status"] == "awaiting":
            repo.decide("ok")
        else:
            repo.answer("pass")
    page.reload()
    page.check("[name=no_verify]")
    page.click("button.no")
    shows(page, "Untick that box", "#refusal")
    page.uncheck("[name=no_verify]")
    page.click("button.ok")
    shows(page, "tried again, and failed again")
    shows(page, "the hook says no", "pre")
    link(page, "Next wait").click()
    page.check("[name=no_verify]")
    page.click("button.ok")
    shows(page, "Committed")


def test_a_closed_loop_has_no_controls_and_refuses_those_of_an_older_page(repo, console, page):
    repo.init()
    page.route("**/news?*", lambda route: route.fulfill(status=204))
    page.goto(console.url_of())
    repo.answer("done")
    repo.loop("close")
    page.select_option("select", "prudent")
    press(page, "Apply")
    shows(page, "The loop is closed", "#refusal")
    page.reload()
    shows(page, "The loop ran to its end")
    expect(page.locator("main button")).to_have_count(0)


def test_hostile_text_stays_text_a_secret_is_masked_and_a_big_diff_loads_file_by_file(repo, console, page):
    repo.init(title=HOSTILE)
    files = {f"many/{n:02}.txt": f"file {n} here\n" for n in range(30)}
    files["<b>name.html"] = f"{HOSTILE}\n{TOKEN}\n"
    repo.iterate(files, intent=f"`{HOSTILE}` {HOSTILE}")
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(console.url)
    link(page, HOSTILE).click()
    shows(page, f"+{HOSTILE}")
    assert page.title() == HOSTILE
    assert page.locator("main img, main script").count() == 0
    shows(page, "+[secret]")
    assert TOKEN not in page.content()
    assert "file 29 here" not in page.content()
    page.click("summary:has-text('many/29.txt')")
    shows(page, "+file 29 here")
    assert complaints == []
