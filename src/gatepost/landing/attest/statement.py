"""What is said of a landing: an in-toto statement. It holds no command, prompt, output or note."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from gatepost.core.evidence import CheckResult
from gatepost.core.suite import SuiteFacts
from gatepost.landing.merge_detection import Fingerprint

PAYLOAD_TYPE = "application/vnd.in-toto+json"
ObjectName = Annotated[str, Meta(pattern=r"\A[0-9a-f]{40}(?:[0-9a-f]{24})?\Z")]


class AttestedCheck(Struct, frozen=True):
    """A check's result, with a digest in place of its command."""

    name: str
    definition: str
    passed: bool

    @classmethod
    def of(cls, result: CheckResult) -> "AttestedCheck":
        return cls(result.name, result.definition, result.passed)


class Landing(Struct, frozen=True, kw_only=True, rename="camel"):
    """The statement's predicate: what was judged, under which policy, and with what result."""

    target: str
    base: ObjectName
    commit: ObjectName
    tree: ObjectName
    policy: str  # a digest of the policy in force
    checks: tuple[AttestedCheck, ...]
    # the commit that the checks ran on: `commit`, or in a batch the last one, which contains it
    checked: ObjectName | None = None
    verdict: Literal["pass", "fail", "none"]
    reviewer: str  # who gave the verdict
    approver: str = ""  # the person who confirmed it, or let a change to the gates through
    # the commit that the person read, if that was the same change on another base
    carried_from: ObjectName | None = None
    rewrites: tuple[str, ...] = ()
    waived: tuple[str, ...] = ()
    bypassed: tuple[str, ...] = ()
    forced: bool = False
    no_reviewer: bool = False
    no_checks: bool = False
    confinement: str = "none"
    confinement_lacked: tuple[str, ...] = ()  # beside the full mechanism
    tests: SuiteFacts | None = None  # None if no test was observed
    likeness: Fingerprint | None = None  # given when a forge may rewrite the commit


class Subject(Struct, frozen=True):
    """The commit that a statement is about, in in-toto's terms."""

    name: str
    digest: dict[str, str]


class Statement(Struct, frozen=True, rename="camel"):
    """An in-toto statement, version 1."""

    type: Literal["https://in-toto.io/Statement/v1"] = field(name="_type")
    subject: tuple[Subject, ...]
    predicate_type: Literal["urn:gatepost:landing:v1"]
    predicate: Landing

    @classmethod
    def about(cls, landing: Landing) -> "Statement":
        subject = Subject(landing.target, {"gitCommit": landing.commit, "gitTree": landing.tree})
        return cls(
            "https://in-toto.io/Statement/v1", (subject,), "urn:gatepost:landing:v1", landing
        )
