import os
import shutil
import sysconfig

import pytest

from tests.browsing import Console, chromium
from tests.support import Repo

PATH = os.environ["PATH"]


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """A PATH of ordinary tools, so that no test can meet an agent that is installed on the machine."""
    folder = tmp_path_factory.mktemp("bin")
    names = """git sh bash env cat sed grep sleep true false echo touch rm mkdir mv cp dirname basename head tail
    uname ln yes test kill ps tr wc less node npm npx make chmod ssh-keygen ssh ls rmdir git-lfs"""
    for name in names.split():
        found = shutil.which(name, path=PATH)
        if found:
            (folder / name).symlink_to(found)
    return f"{sysconfig.get_path('scripts')}:{folder}"


@pytest.fixture(autouse=True)
def scratch_environment(tmp_path, programs):
    saved = dict(os.environ)
    cwd = os.getcwd()
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = Tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n"
    )
    os.environ.clear()
    os.environ.update(HOME=str(home), PATH=programs, LANG="C.UTF-8", GIT_CONFIG_NOSYSTEM="1")
    os.chdir(tmp_path)
    yield saved
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(saved)


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo")


@pytest.fixture
def console(home):
    made = Console(home)
    yield made
    made.stop()


@pytest.fixture(scope="module")
def browser():
    with chromium(PATH) as launched:
        yield launched


@pytest.fixture
def page(browser):
    """No script of a page may fail. `page.context` opens further tabs."""
    context = browser.new_context()
    context.set_default_timeout(20_000)
    errors = []
    context.on("weberror", lambda failure: errors.append(failure.error))
    yield context.new_page()
    context.close()
    assert errors == []
