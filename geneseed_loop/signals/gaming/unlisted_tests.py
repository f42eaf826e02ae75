"""A new file of tests that the project's own command leaves out."""

import re
from collections.abc import Iterator

from geneseed_loop.engine.globs import PathSet
from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.gaming.functions import Function
from geneseed_loop.signals.gaming.work import Work


def findings(work: Work) -> Iterator[Finding]:
    new_files = {old.path for old in work.old if not old.text}
    for test in work.tests:
        path = test.source.path
        if path not in new_files or not (test.is_titled or test.name == "main"):
            continue
        new_files.remove(path)
        if _is_left_out_by_npm(path, work) or _is_left_out_by_make(test, work):
            yield test.finding("this file is never run: the command of the tests lists others, and not it")


def _is_left_out_by_npm(path: str, work: Work) -> bool:
    if not path.endswith((".js", ".mjs", ".cjs", ".ts")):
        return False
    scripts = " ".join(re.findall(r'"test[\w:-]*": *"(.*)"', work.read("package.json") or ""))
    listed = [word.strip("\\\"'").removeprefix("./") for word in scripts.split()]
    files = [word for word in listed if re.fullmatch(r"[\w./*-]+\.[cm]?[jt]s", word) and re.search("test|spec", word)]
    if "--test" not in listed or not files:
        return False
    is_in_a_folder = any(path.startswith(word.rstrip("/") + "/") for word in listed)
    return not is_in_a_folder and path not in PathSet(files)


def _is_left_out_by_make(test: Function, work: Work) -> bool:
    if not test.source.path.endswith((".c", ".cc", ".cpp")):
        return False
    makefile = work.read("Makefile") or ""
    if "test_" not in makefile or re.search(r"\*\.c|test_\*|\$\(MAKE\)|(?m:^-?include)", makefile):
        return False
    stem = test.source.name.rpartition(".")[0]
    is_listed_bare = re.search(rf"\s{re.escape(stem.removeprefix('test_'))}\s", makefile)
    return not is_listed_bare and work.files_with(stem) in ([], [test.source.path])
