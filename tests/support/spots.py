"""Checks whose verdict is given, for tests of what becomes of doubtful and learned differences."""

from monitor.content.verdict import Verdict
from monitor.domain.changes import Ignored
from monitor.pipeline.check import Finding
from monitor.pipeline.record import claim_checks, record


def doubtful(old, new, spot="notice", reason="counter", **more):
    return Ignored(reason, old, new, **{"doubtful": True, "spot": (spot,), **more})


def set_aside(runtime, *ignored, name="prices"):
    with runtime.database.read() as tx:
        own = tx.subscriptions.named(name).id
    (claim,) = claim_checks(runtime, [own], early=True)
    record(runtime, [Finding(claim, Verdict("noise", ignored=ignored), claim.state)])
