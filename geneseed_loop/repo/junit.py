"""Reading a JUnit XML report as pytest, Vitest, Jest, `node --test` and others write it."""

import re
from xml.etree import ElementTree

from geneseed_loop.engine.suite import Status, worst
from geneseed_loop.repo.scrub import scrub

SOURCE_FILE = r"\S+\.[cm]?[jt]sx?"


def read(path: str, root: str) -> dict[str, Status] | None:
    try:
        report = ElementTree.parse(path).getroot()
    except (OSError, ElementTree.ParseError):
        return None
    found: dict[str, list[Status]] = {}
    for suite in report.iter():
        for case in suite.findall("testcase"):
            group, name = (scrub(case.get(key, ""), root) for key in ("classname", "name"))
            if group == "test":  # Node.js calls every class so, and names the suite instead
                group = suite.get("name", "test")
            kinds = {child.tag for child in case}
            status: Status = "skipped" if "skipped" in kinds else "failed" if kinds & {"failure", "error"} else "passed"
            # A file that could not be loaded is reported as one test, under the file's name.
            if status == "failed" and ((not group and "error" in kinds) or re.fullmatch(SOURCE_FILE, name)):
                group, name, status = name, "", "broken"
            found.setdefault(f"{group}::{name}", []).append(status)
    return {test: worst(statuses) for test, statuses in found.items()}
