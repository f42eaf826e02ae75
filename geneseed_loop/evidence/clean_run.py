from geneseed_loop.engine.facts import CleanRun, NeedCleanRun
from geneseed_loop.engine.state import FinalProof
from geneseed_loop.evidence.scene import Scene


def find(need: NeedCleanRun, scene: Scene) -> CleanRun:
    return CleanRun(FinalProof())
