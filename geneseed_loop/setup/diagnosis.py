"""One line of `loop doctor`."""

from geneseed_loop.protocol import Diagnosis


def fine(name: str, detail: str) -> Diagnosis:
    return Diagnosis(name=name, ok=True, detail=detail, remedy=None)


def faulty(name: str, detail: str, remedy: str) -> Diagnosis:
    return Diagnosis(name=name, ok=False, detail=detail, remedy=remedy)
