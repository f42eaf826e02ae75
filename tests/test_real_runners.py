"""Real test runners, each through a first red test, a rename and a file that cannot load (`make test-tools`)."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.conftest import PATH

pytestmark = pytest.mark.tools
DEBIAN_REPOSITORY = Path("/usr/share/maven-repo")


class Project(NamedTuple):
    command: str
    plain_command: str
    test_file: Callable[[str, dict[str, str], bool], dict[str, str]]  # from its name, what each test expects of `two`
    source: Callable[[int], dict[str, str]]
    files: dict[str, str]


def python_tests(name, tests, uses_source):
    text = "from two import two\n" if uses_source else "two = 2\n"
    text += "".join(f"def test_{title}():\n    assert two == {value}\n" for title, value in tests.items())
    return {f"test_{name}.py": text}


def javascript_tests(header):
    def write(name, tests, uses_source):
        text = header + ('const { two } = require("./two.cjs");\n' if uses_source else "const two = 2;\n")
        for title, value in tests.items():
            text += f'test("{title}", () => {{ require("node:assert").equal(two, {value}); }});\n'
        return {f"{name}.test.js": text}

    return write


def go_tests(name, tests, uses_source):
    two = "Two" if uses_source else "2"
    text = 'package m\n\nimport "testing"\n'
    for title, value in tests.items():
        text += f'func Test{title}(t *testing.T) {{\n\tif {two} != {value} {{\n\t\tt.Fatal("not {value}")\n\t}}\n}}\n'
    return {f"{name}_test.go": text}


def java_tests(name, tests, uses_source):
    two = "Two.TWO" if uses_source else "2"
    text = f"import org.junit.*;\npublic class {name}Test {{\n"
    for title, value in tests.items():
        text += f"  @Test public void test{title}() {{ Assert.assertEquals({value}, {two}); }}\n"
    return {f"src/test/java/{name}Test.java": text + "}\n"}


def javascript_source(value):
    return {"two.cjs": f"exports.two = {value};\n"}


def maven_plugin(name, configuration=""):
    installed = DEBIAN_REPOSITORY.glob(f"org/apache/maven/plugins/maven-{name}-plugin/*")
    versions = [folder.name for folder in installed if not folder.is_symlink()]
    newest = max(versions, key=lambda version: [int(part) for part in version.split(".")])
    return (
        f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{newest}</version>"
        f"<configuration>{configuration}</configuration></plugin>"
    )


def pom():
    plugins = maven_plugin("resources") + maven_plugin("compiler", "<source>8</source><target>8</target>")
    plugins += maven_plugin("surefire", "<reportsDirectory>${reports}</reportsDirectory>")
    return (
        "<project><modelVersion>4.0.0</modelVersion><groupId>m</groupId><artifactId>m</artifactId><version>1</version>"
        "<properties><reports>target/reports</reports></properties><dependencies><dependency><groupId>junit</groupId>"
        "<artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>"
        f"<build><plugins>{plugins}</plugins></build></project>"
    )


PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider"
MAVEN = f"mvn -o -B -Dmaven.repo.local={DEBIAN_REPOSITORY} test"
PROJECTS = {
    "pytest": Project(
        PYTEST + " --junitxml={junit}", PYTEST, python_tests, lambda value: {"two.py": f"two = {value}\n"}, {}
    ),
    "vitest": Project(
        "vitest run --globals --no-cache --reporter=junit --outputFile={junit}",
        "vitest run --globals --no-cache",
        javascript_tests(""),
        javascript_source,
        {},
    ),
    "jest": Project(
        "JEST_JUNIT_OUTPUT_FILE={junit} npm test -- --reporters=default --reporters=jest-junit",
        "npm test",
        javascript_tests(""),
        javascript_source,
        {"package.json": '{"scripts": {"test": "jest"}}'},
    ),
    "node": Project(
        "node --test --test-reporter=junit --test-reporter-destination={junit}",
        "node --test",
        javascript_tests('const { test } = require("node:test");\n'),
        javascript_source,
        {},
    ),
    "go": Project(
        "gotestsum --junitfile {junit} ./...",
        "go test ./...",
        go_tests,
        lambda value: {"two.go": f"package m\n\nvar Two = {value}\n"},
        {"go.mod": "module example.invalid/m\n\ngo 1.19\n", "m.go": "package m\n"},
    ),
    "surefire": Project(
        MAVEN + " -Dreports={junit}",
        MAVEN,
        java_tests,
        lambda value: {"src/main/java/Two.java": f"class Two {{ static int TWO = {value}; }}\n"},
        {".gitignore": "target\n"},
    ),
}


@pytest.fixture(autouse=True)
def runners_on_path(tmp_path, tmp_path_factory, scratch_environment):
    modules = Path(scratch_environment["LOOP_TOOLS"], "node/node_modules")
    folder = tmp_path / "runners"
    folder.mkdir()
    for name in ("go", "gotestsum", "mvn", "java", "which", "expr", "readlink"):
        found = shutil.which(name, path=PATH)
        assert found, f"{name} is not installed; see .ci/run"
        (folder / name).symlink_to(found)
    os.environ["PATH"] += f":{folder}:{modules}/.bin"
    os.environ.update(NODE_PATH=str(modules), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", GOPROXY="off", CGO_ENABLED="0")
    os.environ["GOCACHE"] = str(tmp_path_factory.getbasetemp() / "go-cache")


@pytest.fixture(params=PROJECTS)
def project(request, repo):
    chosen = PROJECTS[request.param]
    if request.param == "surefire":
        repo.commit({"pom.xml": pom()})
    if chosen.files:
        repo.commit(chosen.files)
    return chosen


def reproduce(repo, files):
    repo.declare(*files)
    repo.write(files)
    return repo.answer("pass")


@pytest.mark.parametrize("with_report", [True, False], ids=["report", "plain"])
def test_a_first_red_test_cannot_load_and_is_paid_by_its_code(repo, project, with_report):
    old = {"Works": 2, "Known": 3} if with_report else {"Works": 2}
    repo.commit(project.test_file("Old", old, False))
    repo.init("--test", project.command if with_report else project.plain_command, graph="bugfix")
    assert reproduce(repo, project.test_file("New", {"IsTwo": 2}, True))["node"] == "identify"
    repo.begin(*project.source(1))
    repo.write(project.source(1))
    assert repo.answer("pass")["node"] == "apply"
    repo.write(project.source(2))
    assert repo.answer("pass")["node"] == "review"
    repo.answer("pass")
    assert repo.trailers()["Loop-Tests"] == ("pass (1 known failure)" if with_report else "pass")
    assert repo.answer("done")["terminal"] == "$close"
    assert repo.state["final_proof"]["passed"] == ["test"]


def test_a_rename_passes_beside_a_known_failure_and_a_file_that_cannot_load_does_not(repo, project):
    repo.commit(project.test_file("Old", {"Works": 2, "Known": 3}, False))
    repo.init("--test", project.command)
    assert repo.iterate(project.test_file("Old", {"Adds": 2, "Known": 3}, False))["iteration"] == 2
    unloadable = project.test_file("New", {"IsTwo": 2}, True)
    repo.begin(*unloadable)
    repo.write(unloadable)
    step = repo.answer("pass")
    assert step["node"] == "apply"
    assert "could not load" in step["notes"][-1]
    causes = ("No module named", "Cannot find module", "undefined: Two", "cannot find symbol")
    assert any(cause in step["notes"][-1] for cause in causes)


@pytest.mark.parametrize(
    ("runner", "more", "said"),
    [
        ("vitest", 'test("leaks", () => { Promise.reject(Error("x")); });', "unhandled error"),
        ("node", 'test("parent", async (t) => { await t.test("child", () => {}); throw Error("x"); });', "`parent`"),
    ],
)
def test_a_known_failure_does_not_hide_what_the_report_lacks(repo, runner, more, said):
    project = PROJECTS[runner]
    repo.commit(project.test_file("Old", {"Works": 2, "Known": 3}, False))
    repo.init("--test", project.command)
    repo.begin("Old.test.js")
    repo.write({"Old.test.js": repo.read("Old.test.js") + more})
    step = repo.answer("pass")
    assert step["node"] == "apply"
    assert said in step["notes"][-1]


def test_a_jest_todo_pays_no_debt(repo):
    project = PROJECTS["jest"]
    repo.commit(project.files | project.test_file("Old", {"Works": 2}, False))
    repo.init("--test", project.command, graph="bugfix")
    reproduce(repo, project.test_file("New", {"Bug": 3}, False))
    repo.begin("New.test.js")
    repo.write({"New.test.js": 'test.todo("Bug");\n'})
    assert repo.answer("pass")["events"][-1]["stillRed"] == ["New.test.js::Bug"]
