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
    """The JSON that it prints. The payload goes in a file: in an argument, `gh` expands `@FILE` and `{branch}`."""
    if not shutil.which("gh"):
        raise LoopError("This needs `gh`, GitHub's command line. Install it, and run `gh auth login`.")
    with tempfile.TemporaryDirectory() as folder:
        argv = ("gh", *args)
        if payload is not None:
            request = Path(folder, "request")
            request.write_text(json.dumps(payload))
            argv += ("--input", str(request))
        output = Path(folder, "output")
        errors = f"{folder}/errors"
        ending = process.run(Job("gh", argv, root, environment() | PLAIN, SECONDS, str(output), errors))
        if ending != 0:
            # For a request that is refused, the reason is in the answer.
            said = "\n".join(filter(None, [excerpt(errors, 600), excerpt(str(output), 600)]))
            raise LoopError(f"`gh {args[0]}` failed ({ending}):\n{said}\nMend that, and run this again.")
        try:
            return json.loads(output.read_bytes())
        except ValueError:
            raise LoopError(f"`gh {args[0]}` printed no JSON:\n{excerpt(str(output), 600)}") from None
