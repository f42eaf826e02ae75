"""`old-test-fails`: a test, as it was before it was edited, fails on the new source. Only a run can show that."""

from geneseed_loop.engine.risk import OLD_TEST_FAILS
from geneseed_loop.signals.rule import Rule

RULE = Rule(OLD_TEST_FAILS, score="api", rank=42, edition=2)
