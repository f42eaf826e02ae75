"""The names by which a loop shows in a repository."""

LOOP_FILE = "LOOP.md"
STAGED_LOOP_FILE = ".LOOP.md.tmp"
BEGIN = "<!-- loop-state:begin -->"
END = "<!-- loop-state:end -->"
PREFIX = "loop/"
REVIEW_PREFIX = "review/"  # of the branch that `loop ship` writes by default
REHEARSAL_PREFIX = "loop-ahead-"  # of the temporary folder in which work goes ahead of a verdict
REHEARSED_BRANCH = "loop-rehearses"  # a file in that worktree's git directory
# For `git rev-list`: every branch but the loops' own.
OTHER_BRANCHES = ("--exclude=loop/*", "--branches", "--exclude=*/loop/*", "--remotes")
CLEAN_CHECKOUT_PREFIX = "loop-clean-"
