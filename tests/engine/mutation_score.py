"""The verdict of `make mutants`, from mutmut's counts. A mutant that hangs the tests is killed."""

import json
import sys
from pathlib import Path

LEAST_SHARE = 0.9

counts = json.loads(Path(sys.argv[1]).read_text())
killed = counts["killed"] + counts["timeout"]
share = killed / counts["total"]
print(f"Killed {killed} of {counts['total']} mutants ({share:.1%}), {counts['timeout']} of them by a time limit.")
if share < LEAST_SHARE:
    sys.exit(f"That is under {LEAST_SHARE:.0%}. `mutmut results` lists the survivors.")
