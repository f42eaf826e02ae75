"""Drawing loops with rich. Other people's text enters only through `plain`, so none of it is markup."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from geneseed_loop.engine.text import clip, one_line, printable
from geneseed_loop.protocol import Ahead, Awaiting, LoopStatus
from geneseed_loop.review.patch import File, Line, Patch
from geneseed_loop.review.report import LONGEST_ITEM, Section
from geneseed_loop.review.status import tag
from geneseed_loop.signals.secret import mask

# By decision, and by a loop's tag.
STYLES = {
    "silent": "green",
    "soft": "yellow",
    "blocking": "red",
    "blocking (amended)": "red",
    "running": "cyan",
    "working": "cyan",
    "paused": "yellow",
    "budget": "red",
    "no runner": "red",
    "awaiting": "bold yellow",
    "stopped": "red",
    "done": "green",
    "closed": "dim",
}
SIGNS = {"+": "green", "-": "red", "@": "cyan", " ": ""}
TICKS = {"silent": "·", "soft": "─", "blocking": "━"}
GAUGE_STEPS = 20
MOST_RESTING = 20

Field = tuple[str, Text]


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
    lines = captured.get().splitlines()
    screen.file.write("".join(f"{line.rstrip()}\n" for line in lines))


def plain(text: object, style: str = "") -> Text:
    return Text(printable(str(text)), style=style)


def fields(rows: Iterable[Field]) -> Table:
    """Labels beside their values. One with an empty value is left out."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, value in rows:
        if value:
            grid.add_row(plain(label), value)
    return grid


def heading(status: LoopStatus) -> Text:
    title = plain(status["title"], "bold")
    word = tag(status)
    return Text.assemble(title, "  ", (word, STYLES[word]))


def section(shown: Section) -> Text:
    text = Text.assemble((f"{shown.title}\n", "bold"))
    for item in shown.items:
        if item.text:
            text.append(one_line(item.text, LONGEST_ITEM) + "\n")
        for line in printable(item.quote).splitlines():
            text.append(f"  │ {line}\n")
        if item.command:
            text.append(f"  {one_line(item.command, LONGEST_ITEM)}\n", "dim")
    return text


def card(status: LoopStatus) -> Text:
    given = status["card"]
    if not given:
        return Text()
    actions = ", ".join(given["actions"])
    write_set = ", ".join(given["writeSet"])
    scope = one_line(f"{actions} in {write_set}", 400)
    return Text.assemble(plain(given["intent"]), "\n", plain(scope, "dim"))


def checks(status: LoopStatus) -> Text:
    if not status["checks"]:
        return plain("none: the agent's word stands", "yellow")
    lines = []
    for name, result in status["checks"].items():
        style = "green" if result == "pass" else ""
        lines.append(plain(f"{name}: {result}", style))
    return Text("\n").join(lines)


def risk_fields(wait: Awaiting, status: LoopStatus) -> Iterator[Field]:
    if "score" in wait:
        yield "Score", _gauge(wait["score"], status)
    yield "Findings", _findings(wait)


def _gauge(score: float, status: LoopStatus) -> Text:
    """The score on a scale from 0 to 1 that shows the preset's bands."""
    silent, soft = status["threshold"]
    needle = round(score * GAUGE_STEPS)
    bar = Text()
    for tick in range(GAUGE_STEPS + 1):
        if tick <= silent * GAUGE_STEPS:
            band = "silent"
        elif tick <= soft * GAUGE_STEPS:
            band = "soft"
        else:
            band = "blocking"
        mark = "●" if tick == needle else TICKS[band]
        bar.append(mark, STYLES[band])
    legend = f" {status['preset']}: blocks above {soft}"
    return Text.assemble((f"{score} ", "bold"), bar, (legend, "dim"))


def _findings(wait: Awaiting) -> Text:
    reasons = wait.get("reasons", [])
    findings = wait.get("findings", [])
    lines = []
    for reason, finding in zip(reasons, findings, strict=True):
        line = one_line(reason, 400)
        if finding["covered"]:
            how = "covered by" if wait["kind"] == "declared" else "approved with"
            lines.append(plain(f"{line} ({how} the card)", "dim"))
        else:
            lines.append(plain(line))
    return Text("\n").join(lines)


def waiting(status: LoopStatus) -> Table:
    """What was asked, what was done, and why it stopped."""
    wait = status["awaiting"]
    assert wait is not None
    return fields(_waiting_fields(wait, status))


def _waiting_fields(wait: Awaiting, status: LoopStatus) -> Iterator[Field]:
    yield "Asked", plain(clip(status["requirement"], 600))
    yield "Card", card(status)
    # At a gate, the notes are what the person judges.
    longest_note = 3000 if wait["kind"] == "gate" else 400
    notes = [note for note in status["notes"] if note["source"] != "engine"]
    for note in notes[-2:]:
        yield f"From {note['source']}", plain(clip(note["text"], longest_note))
    yield "Waits", plain(f"{place_of(wait)}iteration {wait['iteration']}: {wait['reason']}", "bold yellow")
    yield from risk_fields(wait, status)
    yield "Checks", checks(status)
    if wait["kind"] == "error":
        yield "Output", plain(status["output"])
    if "ahead" in wait:
        yield "Rests on it", resting(wait["ahead"])


def place_of(wait: Awaiting) -> str:
    if "ahead" not in wait:
        return ""
    return f"{wait['ahead']['number']} of {wait['ahead']['of']}, "


def resting(ahead: Ahead) -> Text:
    lines = ["the diff that this card led to"] if ahead["withDiff"] else []
    for later in ahead["rests"][:MOST_RESTING]:
        text = one_line(later["text"], 200)
        if later["kind"] == "end":
            lines.append(f"then: {text}")
        else:
            lines.append(f"iteration {later['iteration']}, a {later['kind']}: {text}")
    if len(ahead["rests"]) > MOST_RESTING:
        lines.append(f"and {len(ahead['rests']) - MOST_RESTING} more")
    return plain("\n".join(lines) or "nothing yet")


def diff(patch: Patch) -> Iterator[Text]:
    """File by file, with each finding under its line."""
    for file in patch.files():
        lines = list(patch.lines(file))
        flags = _flags_by_line(patch, file, lines)
        text = _file_heading(file)
        text.append(flags.pop(None, ""), "bold yellow")
        for line in lines:
            text.append(f"{line.number or '':>5} ", "dim")
            text.append(f"{line}\n", SIGNS[line.sign])
            text.append(flags.get(line.number, ""), "bold yellow")
        yield text


def _file_heading(file: File) -> Text:
    name = file.path
    if file.old_path != file.path:
        name = f"{file.old_path} → {file.path}"
    counts = f"  +{file.added} -{file.deleted}\n"
    return Text.assemble("\n", plain(one_line(mask(name), 400), "bold"), (counts, "dim"))


def _flags_by_line(patch: Patch, file: File, lines: list[Line]) -> dict[int | None, str]:
    """A finding on no line that is shown stands under None."""
    numbers = {line.number for line in lines}
    flags: dict[int | None, str] = defaultdict(str)
    for finding in patch.about(file):
        number = finding.line if finding.line in numbers else None
        flags[number] += f"    ▶ {finding.rule} ({finding.score}): {one_line(finding.reason)}\n"
    return flags
