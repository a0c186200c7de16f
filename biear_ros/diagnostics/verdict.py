"""What follows from the faults that are named: the messages, and the microphones to use."""

from dataclasses import dataclass
from typing import NamedTuple

from biear_ros.diagnostics.layout import Layout
from biear_ros.diagnostics.rules import Effect, Rule

LEFT_OUT = "It is left out, and hearing goes on."
EQUALISED = "It is equalised, and hearing goes on."
TOO_FEW = "Too few microphones are left."


class Fault(NamedTuple):
    """A fault that is named."""

    rule: Rule
    microphone: int | None  # None if it is not one microphone's
    cause: str


@dataclass(frozen=True)
class Verdict:
    """Each message gives a cause and its remedy."""

    problem: str  # why no direction can be right, or nothing
    warnings: dict[Fault, str]  # the faults that do not stop the hearing
    left_out: frozenset[int] = frozenset()
    equalised: frozenset[int] = frozenset()


def decide(faults: list[Fault], layout: Layout) -> Verdict:
    """The verdict on some faults, of which the gravest come first."""
    useless = [x for x in faults if x.rule.effect is Effect.LEAVE_OUT]
    left_out = frozenset(x.microphone for x in useless if x.microphone is not None)
    dimensions = layout.dimensions(left_out)
    if blanking := next((x for x in faults if x.rule.effect is Effect.BLANK), None):
        return Verdict(f"{blanking.cause} {blanking.rule.remedy}", {})
    if not dimensions:
        causes = " ".join(dict.fromkeys(x.cause for x in useless))
        return Verdict(f"{causes} {TOO_FEW} {useless[0].rule.remedy}", {})

    warnings, equalised = {}, set()
    for fault in faults:
        sentences = [fault.cause, fault.rule.remedy]
        if fault.microphone is not None:
            without_it = left_out | {fault.microphone}
            if layout.dimensions(without_it) == dimensions:
                left_out = without_it
                sentences.insert(1, LEFT_OUT)
            elif fault.rule.effect is Effect.EQUALISE:
                equalised.add(fault.microphone)
                sentences.insert(1, EQUALISED)
        warnings[fault] = " ".join(sentences)
    return Verdict("", warnings, left_out, frozenset(equalised))
