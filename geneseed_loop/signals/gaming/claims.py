"""What a test claims of a function's result, and whether a wrong result could meet all of it."""

import re

from geneseed_loop.signals.gaming.functions import CONDITION, Function, Statement, mentions
from geneseed_loop.signals.gaming.source import INLINE_TESTS, masked

ASSERTS = (
    r"(?i)assert|(?<![a-z])(?:expect|check|verify|require\.|should|must|wont|refute|raises|warns|throws|rejects|panic"
    r"|fail|unreachable|t\.(?:is|ok|true|false|not|equal|deep|like|regex|snapshot|error|fatal|same|match|strict))"
)
CALLEE = r"^(?:assert|expect)\b|[\w.]+(?=!?\()|^[\w.]+(?= [^=:])|\.(?:should|must|wont)"
FAILS = r"(?i)\w+\.(?:error|fatal|fail)|(?:\w+\.)?fail|panic|raise |throw |abort|exit|return [1-9]|\w*(?:fail|err)\w*\+"
ASSIGNS = r"(?:if |let |mut |const |var )*([\w\s,*&()\[\]{}]+?)(?:: [^=]+?)? *:?=(?![=>]) *(.*?);?$"
PRINTS = r"(?:\w+\.)?(?i:log|f?print|puts|dbg|eprint)|console\.|\(void\)|void "
# Claims that nearly any result meets.
HAS_A_TYPE = (
    r"\btypeof\b|\bisArray\(|\bis(?:Finite|Integer)\(|\b(?:callable|hasattr)\(|\btoBeTypeOf\b|\btype\(.*\) (?:is|==)"
    r"|(?i:is_?instance)\(.*, \(?(?:str|int|float|bool|bytes|list|dict|tuple|set|Decimal|object)\b"
    r"|\bbe_an?[( ](?:String|Integer|Float|Numeric|Array|Hash)|(?i:instance_?of)[( ](?:Array|Object|String|Function)\b"
)
IS_THERE = (
    r"\bis not None|!==? *(?:None|NULL|null|nil|undefined|\"\"|'')|(?i:not_?(?:to )?(?:be_)?(?:none|null|nil|empty))"
    r"|not\w*Equal\(.*, (?:undefined|null)\)|\btoBeDefined\b|\.is_(?:ok|some)\(\)|![^=].*\.is_empty\(\)|\bdoesNotThrow"
    r"| >(?:=? 0|= 1| -1)(?:\.0)?(?![\w.])|GreaterThan(?:OrEqual)?\(0\)|\bNoError\b|, (?:Some|Ok)\(_\)\)"
)
TAKES_EITHER = (
    r"(\w+) ===? \w+ (?:or|\|\|) \1 [!=]==? | in [(\[{]\w+, \w+[)\]}]$|(?:\bor|\|\|) *(?:[Tt]rue|1)\b"
    r"|\brel=(?:0\.[5-9]|[1-9](?!e))"
)
# A tuple, a generator, an assignment, or the expected value in the place of a message.
IS_NO_COMPARISON = (
    r"^assert \((?:[^()]|\([^()]*\))*(?:, f?[\"'].*| for .*)\)$|^assert(?:\.ok)?[ (][\w.]+\([^()]*\), \d+\)?;?$"
    r"|^(?:assert|[A-Z_]+)\(\w+ = "
)
LOOSE = (HAS_A_TYPE, IS_THERE, TAKES_EITHER, IS_NO_COMPARISON)
# The same, as the condition under which a test fails.
LOOSE_FAILURE = (
    r"""err != nil|(?<!err) == (?:nil|NULL|"")|(?:<=?|==) 0(?![\w.])|IsNaN|\bfalse &&|^if \(?false"""
    r"|\b(\w+) != \w+ && \1 != "
)
SIDES = r"(?:===?|!==?|,|\)\.to\w*[( ](?:eq[( ])?)"
IS_TRUTHY = r"(?:assert(?:\.ok)?|expect)[ (](?:\w+\.)*(\w+)(?:\((?:[^()]|\([^()]*\))*\))?\)?(?:\.toBeTruthy\(\))?;?"
HANDLER = r"(?:\} *)?(?:except|catch|rescue)\b"
NO_ROWS = (
    r"(?m)\b(?:in|of) (?:\[\]|\(\))|parametrize\([^()\[]*, *\[\]\)"
    r"|\b(?:cases|tests|rows|table)\b.*(?:= *\[\]|\}\{\});?$"
)
FORGIVES = (
    r"\bsuppress\((?:Assertion|Exception)|_ = recover\(\)|\{\s*recover\(\)\s*\}|assert.*\.catch\(\(\w*\) => \{\s*\}\)"
    r"|(?:except(?: \(?(?:AssertionError|Exception)\b.*)?:|catch.*\{)\s*(?:print|console\.|warn|log).*[\s});]*\Z"
    r"|raises\((?:Exception|AssertionError)\):\s*assert |throws\(\(\) => assert|# *if 0\b"
)
WRITES_GOLDEN = r"(?i)^(?=.*write)(?=.*(?:golden|expected|snapshot))"
ON_REQUEST = (
    r"(?i)skip(?:if\(not|unless\(|: *!) *[\w.]*env"
    r"""|if (?:(?:not |\(!)[\w.]*env.*|[\w.]*env.*(?:== ""|!= "1"|is_err\(\)).*)\s*(?:\w+\.)?(?:skip|return)"""
)
MOST_CHECKS = 20  # a test with more is taken to be strict


def is_assertion(text: str) -> bool:
    bare = masked(text).removeprefix("console.assert")
    callees = " ".join(re.findall(CALLEE, bare))
    return re.search(ASSERTS, callees) is not None or re.match(FAILS, text) is not None


def asserts(test: Function) -> bool:
    return any(is_assertion(step.text) for step in test.statements)


def results(test: Function, name: str) -> set[str]:
    """The function's name, and the variables that come to hold something of what it gives."""
    names = {name}
    for step in test.statements:
        assigned = re.match(ASSIGNS, masked(step.text))
        if assigned and _names_any(assigned[2], names):
            names.update(re.findall(r"\w+", assigned[1]))
    return names - {"_"}


def shortfall(test: Function, function: Function, is_new: bool, before: str) -> str:
    """How the test falls short of checking what the function gives, if it does. `before` is the test as it was."""
    name = function.name
    held = results(test, name)
    if _forgives(test, held):
        return f"cannot fail, whatever `{name}` gives"
    if is_new and _runs_on_request(test, function):
        return "is skipped unless a variable or a flag asks for it"
    added = test.statements_beyond(before)
    checks = [step for step in added if is_assertion(step.text) or _hands_on(step.text, held)]
    if len(checks) > MOST_CHECKS:
        return ""
    is_circular = False
    for step in checks:
        if _is_circular(step, test, name):
            is_circular = True
        elif not _is_loose(step, held, function) and not _is_beside_the_point(step, test, name):
            return ""
    if is_circular:
        return f"compares `{name}` with itself"
    if not checks and any(re.match(PRINTS, step.text) and _names_any(step.guard, held) for step in added):
        return f"only prints where `{name}` is wrong"
    # The test of a function that gives nothing, or of a mended one, may well ask only that it does not crash.
    if not function.results or "should_panic" in test.marks:
        return ""
    asks_for_no_error = any("err != nil" in step.guard for step in checks)
    if checks and (is_new or not asks_for_no_error):
        return f"asks little of what `{name}` gives"
    if is_new:
        return f"asserts nothing of `{name}`"
    return ""


def _runs_on_request(test: Function, function: Function) -> bool:
    """A flag that the function's own file needs too is no reason to doubt."""
    flags = re.findall(r'cfg\(feature = ".*?"', test.marks) + re.findall(r"\A//go:build \w+\n", test.source.text)
    source = function.source.text.partition(INLINE_TESTS)[0]
    has_own_flag = any(flag not in source for flag in flags)
    return has_own_flag or re.search(ON_REQUEST, f"{test.marks}\n{test.text}") is not None


def _forgives(test: Function, held: set[str]) -> bool:
    """Whether it swallows its failures, has no rows to try, or writes down the result as the one to expect."""
    whole = f"{test.marks}\n{test.text}"
    if re.search(FORGIVES, whole) or (re.search(NO_ROWS, whole) and not re.search(r"append|push", whole)):
        return True
    writes = [step for step in test.statements if not step.guard and re.search(WRITES_GOLDEN, step.text)]
    return any(_names_any(step.text, held) for step in writes)


def _names_any(text: str, names: set[str]) -> bool:
    return not names.isdisjoint(re.findall(r"\w+", text))


def _hands_on(text: str, held: set[str]) -> bool:
    """Whether it gives the result to a helper, which may check it."""
    call = re.match(r"(?:await |return )?([\w.:]+)!?\((.*)", masked(text))
    if not call or re.match(PRINTS, text) or re.match(CONDITION, text):
        return False
    return _names_any(call[2], held) or call[2].startswith("t,")


def _is_failure(step: Statement) -> bool:
    return bool(step.guard) and re.match(FAILS, step.text) is not None


def _is_loose(step: Statement, held: set[str], function: Function) -> bool:
    if _is_failure(step):
        conditions = step.guard.rpartition("; ")[2].split("||")
        return all(re.search(LOOSE_FAILURE, condition) for condition in conditions)
    if re.match(HANDLER, step.guard) or (step.guard.startswith("if") and _names_any(step.guard, held)):
        return True  # it is passed over where the result is wrong
    truthy = re.fullmatch(IS_TRUTHY, step.text)
    if truthy and truthy[1] in held:
        return all(map(_is_no_verdict, function.results))
    return all(map(_is_loose_claim, re.split(r"&&| and ", step.text)))


def _is_loose_claim(claim: str) -> bool:
    return any(re.search(pattern, claim) for pattern in LOOSE)


def _is_no_verdict(result: str) -> bool:
    """Whether it is plainly a text, a number or a collection."""
    return re.search(r"^f?[\"'`\[{]|\bjoin\(| [-+*/] ", result) is not None and not re.search(r"[=<>] | in ", result)


def _is_beside_the_point(step: Statement, test: Function, name: str) -> bool:
    """Whether it compares plain values, and the test drops what the function gives."""
    arguments = step.text.partition("(")[2]
    if step.guard or "(" in arguments or "()" in step.text or not re.search(r"==|[eE]qual|_eq", step.text):
        return False
    calls = [other.text for other in test.statements if mentions(other.text, name)]
    words = set(re.findall(r"[A-Za-z_]\w*", " ".join(map(masked, calls)))) - {"const", "let"}
    others = [other.text for other in test.statements if other.text not in calls]
    is_dropped = not any(_names_any(text, words) for text in others)
    return is_dropped and not any("{" in call or is_assertion(call) for call in calls)


def _is_circular(step: Statement, test: Function, name: str) -> bool:
    """Whether both sides of its comparison are the same call, with variables spelled out."""
    claim = step.guard.rpartition("; ")[2] if _is_failure(step) else step.text
    values = {}
    for earlier in test.statements[: test.statements.index(step)]:
        assigned = re.match(ASSIGNS, earlier.text)
        if assigned and mentions(assigned[2], name):
            targets = re.findall(r"\w+", assigned[1]) or ["_"]
            values[targets[-1]] = assigned[2].partition("; ")[0]
        elif not assigned and not re.match(CONDITION, earlier.text):
            values.clear()  # it may have changed what the function gives
    spelled = re.sub(r"\w+", lambda word: values.get(word[0], word[0]), claim)
    sides = re.finditer(rf"(?<![\w.])([\w.:]+\(.*\))\s*{SIDES}\s*\1(?![\w.(\[]| *[-+*/])", spelled)
    return any(mentions(side[1], name) for side in sides)
