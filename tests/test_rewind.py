"""Going back to an earlier iteration."""


def test_rewind_sets_later_iterations_aside_and_the_loop_goes_on(repo):
    repo.init()
    repo.iterate()
    first = repo.head
    repo.iterate()
    repo.iterate()
    repo.begin()
    repo.write({"app.txt": "unfinished\n"})
    ref = repo.loop("rewind", "1", "--json")["setAside"]
    assert repo.head == first
    assert repo.read("app.txt") == "one\nmore\n"
    assert repo.loop("next")["iteration"] == 2
    assert repo.git("show", f"{ref}:app.txt") == "unfinished"
    assert repo.trailers(f"{ref}^^")["Loop-Iteration"] == "3"
    repo.begin()
    restore = repo.loop("log", "--json")["setAside"][0]["restore"]
    repo.git(*restore.split()[1:])
    assert repo.read("app.txt") == "unfinished\n"
    repo.answer("pass")
    repo.answer("pass")
    assert repo.loop("audit", "--json")["ok"]


def test_rewind_to_an_iteration_with_no_commit(repo):
    base = repo.head
    repo.init(graph="refactor")
    repo.loop("next", "--advance")
    repo.begin()
    repo.write({"app.txt": "two\n"})
    repo.answer("pass")
    repo.loop("rewind", "0")
    assert repo.head == base
    assert repo.read("app.txt") == "one\n"
    assert repo.loop("next")["iteration"] == 1
