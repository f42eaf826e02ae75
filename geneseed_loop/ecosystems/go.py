"""Go. `./...` ends at a module inside another, so each is a project."""

import shutil

from geneseed_loop.ecosystems.record import REPORT, Ecosystem, Folder, Recipe

TESTS = r"_test\.go$"


def _recipe(folder: Folder) -> Recipe | None:
    if not folder.matching(TESTS):
        return None
    recipe = Recipe("go test ./...", lint="go vet ./...")
    if shutil.which("gotestsum"):
        return recipe._replace(test="gotestsum", report_options=f"--junitfile {REPORT}")
    return recipe


ECOSYSTEM = Ecosystem(name="Go", manifest=r"go\.mod", tests=TESTS, recipe=_recipe)
