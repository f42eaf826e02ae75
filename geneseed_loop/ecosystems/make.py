"""A makefile's own targets, for a project of no ecosystem that is known."""

import re

from geneseed_loop.ecosystems.record import Folder, Recipe

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


def recipe(folder: Folder) -> Recipe | None:
    text = "\n".join(map(folder.text, MAKEFILES))
    rules = re.findall(r"(?m)^([\w -]+):(?![:]*=)", text)
    targets = " ".join(rules).split()
    lint = "make lint" if "lint" in targets else ""
    for target in ("test", "tests", "check"):
        if target in targets:
            return Recipe(f"make {target}", lint=lint)
    return None
