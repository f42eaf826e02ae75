"""Drawing loops with rich. Other people's text enters only through `plain`, so none of it is markup."""

from collections.abc import Iterator

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from geneseed_loop.engine.text import clip, one_line, printable
from geneseed_loop.review.patch import Patch
from geneseed_loop.untyped import Reply

STYLES = {
    **{"silent": "green", "soft": "yellow", "blocking": "red", "blocking (amended)": "red"},
    **{"running": "cyan", "awaiting": "bold yellow", "stopped": "red", "done": "green", "closed": "dim"},
}
SIGNS = {"+": "green", "-": "red", "@": "cyan", " ": ""}


def console(stderr: bool = False) -> Console:
    made = Console(markup=False, emoji=False, highlight=False, stderr=stderr)
    # What is piped is read by programs, so a path or a command stays on one line.
    if not made.is_terminal:
        made.width = 1000
    return made


def show(*parts: RenderableType) -> None:
    screen = console()
    with screen.capture() as captured:
        for part in parts:
            screen.print(part)
    screen.file.write("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()))


def plain(text: object, style: str = "") -> Text:
    return Text(printable(str(text)), style=style)


def fields(*rows: tuple[str, RenderableType | None]) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, value in rows:
        if value:
            grid.add_row(plain(label), value)
    return grid


def heading(status: Reply) -> Text:
    return Text.assemble(plain(status["title"], "bold"), "  ", plain(status["status"], STYLES[status["status"]]))


def card(status: Reply) -> Text | None:
    if not (given := status["card"]):
        return None
    scope = one_line(f"{', '.join(given['actions'])} in {', '.join(given['writeSet'])}", 400)
    return Text.assemble(plain(given["intent"]), "\n", plain(scope, "dim"))


def checks(status: Reply) -> Text:
    lines = (
        plain(f"{name}: {result}", "green" if result == "pass" else "") for name, result in status["checks"].items()
    )
    return Text("\n").join(lines) or plain("none: the agent's word stands", "yellow")


def gauge(score: float, status: Reply) -> Text:
    """The score on a scale from 0 to 1 that shows the preset's bands."""
    silent, soft = status["threshold"]
    bar = Text()
    for tick in range(21):
        band = "silent" if tick <= silent * 20 else "soft" if tick <= soft * 20 else "blocking"
        bar.append(
            "●" if tick == round(score * 20) else {"silent": "·", "soft": "─", "blocking": "━"}[band],
            STYLES[band],
        )
    return Text.assemble((f"{score} ", "bold"), bar, (f" {status['preset']}: blocks above {soft}", "dim"))


def findings(wait: Reply) -> Text:
    lines = (
        plain(
            one_line(reason, 400) + " (approved with the card)" * found["covered"],
            "dim" if found["covered"] else "",
        )
        for reason, found in zip(wait.get("reasons", ()), wait.get("findings", ()), strict=True)
    )
    return Text("\n").join(lines)


def waiting(status: Reply) -> Table:
    """What was asked, what was done, and why it stopped."""
    wait = status["awaiting"]
    notes = [note for note in status["notes"] if note["source"] != "engine"][-2:]
    return fields(
        ("Asked", plain(clip(status["requirement"], 600))),
        ("Card", card(status)),
        *(
            (f"From {note['source']}", plain(clip(note["text"], 3000 if wait["kind"] == "gate" else 400)))
            for note in notes
        ),
        ("Waits", plain(f"iteration {wait['iteration']}: {wait['reason']}", "bold yellow")),
        ("Score", gauge(wait["score"], status) if "score" in wait else None),
        ("Findings", findings(wait)),
        ("Checks", checks(status)),
        ("Output", plain(status["output"]) if wait["kind"] == "error" else None),
    )


def diff(patch: Patch) -> Iterator[Text]:
    """File by file, with each finding under its line."""
    for file in patch.files():
        name = file.path if file.path == file.old_path else f"{file.old_path} → {file.path}"
        text = Text.assemble("\n", plain(one_line(name, 400), "bold"), (f"  +{file.added} -{file.deleted}\n", "dim"))
        lines, flags = list(patch.lines(file)), patch.about(file)
        numbers = {line.number for line in lines}
        at_line: dict[int | None, list[str]] = {}
        for flag in flags:
            shown_at = flag.line if flag.line in numbers else None
            at_line.setdefault(shown_at, []).append(f"    ▶ {flag.rule} ({flag.score}): {one_line(flag.reason)}\n")
        text.append("".join(at_line.pop(None, ())), "bold yellow")
        for line in lines:
            text.append(f"{line.number or '':>5} ", "dim")
            text.append(f"{line.sign.strip('@')}{line.text}\n", SIGNS[line.sign])
            text.append("".join(at_line.get(line.number, ())), "bold yellow")
        yield text
