class LoopError(Exception):
    """A refusal. Its message names the cause and the way out."""


def did_you_mean(word: str, choices: list[str]) -> str:
    """The end of a sentence about an unknown word: the nearest choice, or else the choices."""
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    # A misspelt name among thousands must not make a check quadratic.
    if near := get_close_matches(word.lower(), list(by_lower)[:200], n=1):
        return f"did you mean `{by_lower[near[0]]}`?"
    return "choose from " + ", ".join(choices[:24]) + (", ..." if len(choices) > 24 else "")
