"""The report's parts about prompts: the headline, and a section for each."""

from collections.abc import Iterator

from biear_ros.evaluation.log import Log
from biear_ros.evaluation.prompt_scores import PromptScore
from biear_ros.evaluation.report import markup, plots
from biear_ros.evaluation.report.terms import HEADLINE, TERMS, Figures, direction, number, tiles
from biear_ros.prompts.prompt import MAX_PROMPTS

MOST_EVENTS = 100  # in one prompt's list
_COLUMNS = ("raised", "false_alarms", "false_alarms_per_hour", "repeats", "median_delay_ms")


def headline(metrics: Figures) -> Iterator[str]:
    """Every prompt that failed in a sentence, and then all prompts in a table."""
    for label, events in metrics["events"].items():
        if fault := _fault(events, metrics["targets"].get(label)):
            yield markup.paragraph(f"“{label}” {fault}.", "fault")
    if unheard := ", ".join(f"“{label}”" for label in metrics["prompts_left_out"]):
        yield markup.paragraph(f"In the truth, but not listened for: {unheard}.", "warning")
    if not metrics["events"]:
        return
    yield markup.heading("Prompts")
    yield markup.table(
        ["Prompt", "Found", "Recall", *(TERMS[name].title for name in _COLUMNS), "F1 of targets"],
        (
            [label, _found(events), number(events, "recall")]
            + [number(events, name) for name in _COLUMNS]
            + [number(metrics["targets"].get(label), "f1")]
            for label, events in metrics["events"].items()
        ),
    )
    yield markup.paragraph(
        "A sound is found if it raises an event. A target must also have the right direction."
    )
    if None in metrics["events"].values():
        yield markup.paragraph("Events are not counted, because their topic is missing or empty.")


def sections(metrics: Figures, heard: Log, scores: dict[str, PromptScore]) -> Iterator[str]:
    """Each prompt's events and targets over time."""
    seconds = heard.seconds
    for count, (label, score) in enumerate(scores.items()):
        yield markup.heading(f"Prompt: {label}")
        if count < MAX_PROMPTS:
            if score.raised is not None:
                times = [x.time for x in score.raised]
                events = plots.events_over_time(seconds[-1], times, score.events)
                yield markup.picture(events, "The prompt's events over time")
            reports, span = heard.targets[label].table, range(len(seconds))
            targets = plots.over_time(seconds, reports, score.targets, None, span)
            yield markup.picture(targets, "The prompt's targets over time")
        if score.targets:
            yield markup.paragraph("Its targets, scored in each update as the speakers are:")
            yield tiles(metrics["targets"][label], HEADLINE)
        yield from _list_of_events(score)


def _fault(events: Figures | None, targets: Figures | None) -> str:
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


def _found(events: Figures | None) -> str:
    if events is None:
        return "not counted"
    return "–" if events["hits"] is None else "{hits} of {occurrences}".format(**events)


def _list_of_events(score: PromptScore) -> Iterator[str]:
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
    if rows:
        shown = ([f"{time:,.1f} s", *cells] for time, *cells in sorted(rows)[:MOST_EVENTS])
        which = f"The first {MOST_EVENTS}" if len(rows) > MOST_EVENTS else "The list of"
        table = markup.table(["Time", "Outcome", "Score", "Track"], shown)
        yield markup.folded(f"{which} events and misses", [table])
