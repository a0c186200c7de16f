"""What the report says of each prompt."""

from biear_ros.evaluation.prompt_scores import PromptScore
from biear_ros.evaluation.report.terms import Figures, direction


def fault(events: Figures | None, targets: Figures | None) -> str:
    """What went wrong with a prompt. Without its events, its targets must tell."""
    if events is None:
        tracking = targets["tracking"] if targets else {"spells_missed": 0}
        missed = tracking["spells_missed"]
        return f"had no target {missed} of {tracking['spells']} times" if missed else ""
    faults = []
    if missed_at := events["missed_at"]:
        times = "time" if events["occurrences"] == 1 else "times"
        faults.append(f"was missed {len(missed_at)} of {events['occurrences']} {times}")
    if false := events["false_alarms"]:
        faults.append(f"raised {false} false {'alarm' if false == 1 else 'alarms'}")
    return ", and ".join(faults)


def found(events: Figures | None) -> str:
    """How many of the prompt's sounds raised an event."""
    if events is None:
        return "not counted"
    return "–" if events["hits"] is None else "{hits} of {occurrences}".format(**events)


def list_of_events(score: PromptScore) -> list[tuple[float, str, str, str]]:
    """Each event and each miss: its time, its outcome, its score and its track."""
    occurrences = score.events.occurrences if score.events else ()
    delays = {x.events[0]: x.delay for x in occurrences if x.events}
    false_alarms = set(score.events.false_alarms if score.events else ())
    rows = [(x.start, "Missed", "–", "–") for x in occurrences if not x.events]
    for event in score.raised or ():
        outcome = "Repeat" if score.events else "Raised"
        if event.time in false_alarms:
            outcome = "False alarm"
        elif event.time in delays:
            outcome = f"Hit after {delays.pop(event.time):.1f} s"
        track = "none" if event.id is None else f"#{event.id}, {direction(event.azimuth_deg)}"
        rows.append((event.time, outcome, f"{event.score:.2f}", track))
    return sorted(rows)
