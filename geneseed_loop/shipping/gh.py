"""Asking GitHub through `gh`, which knows the person's hosts and holds their token."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.execute import process
from geneseed_loop.execute.job import Job
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.git.command import environment

SECONDS = 120
# Whatever the person's settings, it must print plain JSON and ask nothing.
PLAIN = {"GH_FORCE_TTY": "", "CLICOLOR_FORCE": "0", "NO_COLOR": "1", "GH_PROMPT_DISABLED": "1"}


def ask(root: str, *args: str, payload: Mapping[str, object] | None = None) -> Any:
    """The JSON that it prints. The payload is its stdin, so no text of ours is read as an option or a file's name."""
    if not shutil.which("gh"):
        raise LoopError("This needs `gh`, GitHub's command line. Install it, and run `gh auth login`.")
    with tempfile.TemporaryDirectory() as folder:
        stdin = Path(folder, "stdin")
        stdin.write_text(json.dumps(payload))
        output = Path(folder, "output")
        errors = f"{folder}/errors"
        job = Job("gh", ("gh", *args), root, environment() | PLAIN, SECONDS, str(output), errors, str(stdin))
        ending = process.run(job)
        if ending != 0:
            # For a request that is refused, the reason is in the answer.
            said = "\n".join(filter(None, [excerpt(errors, 600), excerpt(str(output), 600)]))
            raise LoopError(f"`gh {args[0]}` failed ({ending}):\n{said}\nMend that, and run this again.")
        try:
            return json.loads(output.read_bytes())
        except ValueError:
            raise LoopError(f"`gh {args[0]}` printed no JSON:\n{excerpt(str(output), 600)}") from None
