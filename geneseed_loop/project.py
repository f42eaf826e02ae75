"""A project before any loop: the commands that its files suggest, and a trial of its commands."""

from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.ecosystems.proposal import Proposal
from geneseed_loop.session import proposing, tryout
from geneseed_loop.session.local_setup import Source
from geneseed_loop.session.tryout import Tried


class Project:
    def __init__(self, root: str) -> None:
        """As it is seen from the current folder, which may belong to a project in a subfolder."""
        self.root = root
        self.catalog = Catalog(root, folder=".")

    def proposal(self) -> Proposal:
        """With commands as they are written in the project's own settings."""
        return proposing.for_commit(self.root, "HEAD", self.catalog.subfolder, run_there=True)

    def source(self) -> Source:
        """Its settings, with the proposal where they have no test command."""
        subfolder = self.catalog.subfolder
        if "test" in self.catalog.settings().checks:
            return Source(self.root, subfolder)
        proposal = proposing.for_commit(self.root, "HEAD", subfolder)
        return Source(self.root, subfolder, proposal.checks, proposal.prepare)

    def try_commands(self, in_sandbox: bool) -> list[Tried]:
        return tryout.try_all(self.source(), in_sandbox)
