"""`loop rewind`: setting aside everything after an iteration."""

import click

from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.cli.hint import say_next
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import Rewound


@command("rewind")
@click.argument("iteration", type=click.IntRange(0))
def rewind_command(iteration: int) -> None:
    loop = Loop()
    rewound = loop.rewind(iteration)
    answer(rewound, lambda _: _say_rewound(loop, rewound))


def _say_rewound(loop: Loop, rewound: Rewound) -> None:
    if rewound["setAside"]:
        say(f"What came after iteration {rewound['rewound']} is saved under {rewound['setAside']}.")
    if "warning" in rewound:
        say(rewound["warning"])
    say_next(loop)
