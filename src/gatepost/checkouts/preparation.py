"""From a bare checkout to one in which the project's commands work, as they would in a fresh one."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import msgspec
from msgspec import Struct

from gatepost.checkouts.checkout import Checkout
from gatepost.checkouts.conditions import conditions_of
from gatepost.checkouts.imports import own_code_first
from gatepost.checkouts.included import copy_included
from gatepost.checkouts.scratch_repository import scratch_repository
from gatepost.checkouts.warm_start import SetUp, WarmStart, records_reads
from gatepost.config import Policy
from gatepost.core.digest import digest
from gatepost.core.error import GatepostError
from gatepost.core.files import replace_file
from gatepost.core.sandbox import Sandbox
from gatepost.core.stop import Stop
from gatepost.git import inheritable
from gatepost.project.checks import Prepared


class _Memo(Struct, frozen=True):
    """Where the files that a checkout keeps came from."""

    commit: str
    work: str
    settings: str  # a digest of `[workspace]` and of the caller's conditions
    set_up: SetUp | None


@dataclass(frozen=True)
class Preparation:
    checkout: Checkout
    commit: str
    policy: Policy
    env: Mapping[str, str]
    sandbox: Sandbox
    stop: Stop

    def prepare(self, base: str | None, work: str) -> Prepared:
        workspace = self.policy.workspace
        memo = self._take_memo()
        if not workspace.keep:
            return self._unwatched()
        settings = digest([workspace, conditions_of(self.checkout.clone, self.env, self.sandbox)])
        if memo and not (memo.settings == settings and self._may_inherit(memo, base, work)):
            memo = None
        if not workspace.setup:
            self.checkout.reset(self.commit, workspace.keep if memo else ())
            prepared = self._furnish()
            set_up = None
        else:
            warm = self._warm(memo.set_up) if memo and memo.set_up else None
            prepared, set_up = warm or self._cold()
        replace_file(
            self.checkout.memo_file,
            msgspec.msgpack.encode(_Memo(self.commit, work, settings, set_up)),
            0o600,
        )
        return prepared

    def _take_memo(self) -> _Memo | None:
        """Read the memo and remove it, so that nothing is kept from a preparation that does not finish."""
        try:
            return msgspec.msgpack.decode(self.checkout.memo_file.read_bytes(), type=_Memo)
        except (FileNotFoundError, msgspec.DecodeError):
            return None
        finally:
            self.checkout.memo_file.unlink(missing_ok=True)

    def _may_inherit(self, memo: _Memo, base: str | None, work: str) -> bool:
        if base is None or (work and memo.work == work):
            return True
        return self.checkout.clone.git.is_ancestor(memo.commit, base)

    def _unwatched(self) -> Prepared:
        self.checkout.reset(self.commit)
        prepared = self._furnish()
        if self.policy.workspace.setup:
            self._set_up(prepared)
            self.checkout.restore_tracked()
        return prepared

    def _warm(self, earlier: SetUp) -> tuple[Prepared, SetUp] | None:
        """Set up on top of what an earlier run kept. Returns None if that may differ from starting with nothing."""
        keep = self.policy.workspace.keep
        if not self.checkout.reset(self.commit, keep):
            return None
        prepared = self._furnish()
        start = WarmStart(self.checkout, keep, earlier)
        if start.is_possible():
            with suppress(GatepostError):  # the command may have failed on what it found there
                if set_up := start.run(partial(self._set_up, prepared)):
                    return prepared, set_up
        return None

    def _cold(self) -> tuple[Prepared, SetUp | None]:
        self.checkout.reset(self.commit)
        prepared = self._furnish()
        set_up = WarmStart(self.checkout, self.policy.workspace.keep, None).run(
            partial(self._set_up, prepared)
        )
        return prepared, set_up if records_reads(self.checkout.path) else None

    def _furnish(self) -> Prepared:
        """Add the included files, and make the environment for the project's commands."""
        clone = self.checkout.clone
        path = self.checkout.path
        secrets = copy_included(clone, path)
        commands = [
            self.policy.workspace.setup,
            *(check.run for check in self.policy.checks.values()),
        ]
        env = own_code_first(inheritable(self.env), clone, path, commands)
        return Prepared(path, {**env, "PWD": str(path)}, self.sandbox, secrets)

    def _set_up(self, prepared: Prepared) -> None:
        """Run `setup`. An installer may rewrite a lock file, so the tracked files have to be restored afterwards."""
        workspace = self.policy.workspace
        with scratch_repository(self.checkout, prepared) as apart:
            outcome, output = apart.run(workspace.setup, workspace.timeout, self.stop)
        if not outcome.succeeded:
            how = f"exited {outcome.exit_code}" if outcome.ending == "exited" else "timed out"
            message = (
                f"The set-up command {how}, so nothing was checked.\n{output[-2000:]}".rstrip()
            )
            raise GatepostError("setup-failed", message, "gatepost init --trial")
