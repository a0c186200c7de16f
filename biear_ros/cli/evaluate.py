"""biear evaluate: how well a recording is heard, as metrics.json and a page."""

import argparse
import logging
import os
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from tqdm.contrib.logging import logging_redirect_tqdm

from biear_ros.bags.writing import MAKER, new_bag
from biear_ros.cli.options import add_input, add_listening, chunked, read_options, read_prompts
from biear_ros.cli.running import say
from biear_ros.config import NodeConfig, StreamConfig
from biear_ros.errors import BiearError
from biear_ros.evaluation import evaluate, replay
from biear_ros.evaluation.clips import Clip, Clips
from biear_ros.evaluation.log import Log
from biear_ros.evaluation.progress import with_progress
from biear_ros.evaluation.truth import TruthSource
from biear_ros.ingest.recordings import Recording, open_recording
from biear_ros.listener import Listener

log = logging.getLogger("biear_ros")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command."""
    add_input(parser)
    parser.add_argument(
        "--output", type=Path, required=True, metavar="DIR", help="For metrics.json and index.html."
    )
    add_truth(parser)
    parser.add_argument(
        "--recorded",
        action="store_true",
        help="Score the bag's `speakers` and `events`, and do not listen.",
    )
    parser.add_argument(
        "--speakers-topic", default="", metavar="TOPIC", help="Score this topic, and do not listen."
    )
    parser.add_argument(
        "--predictions",
        type=Path,
        metavar="BAG",
        help="Also write `speakers` and `positions` as a bag.",
    )
    parser.add_argument(
        "--no-prompts",
        dest="truth_prompts",
        action="store_false",
        help="Do not look for the truth's prompts.",
    )
    parser.add_argument(
        "--audio",
        action=argparse.BooleanOptionalAction,
        help="Let the report play a few utterances. Whoever gets it can hear these voices. [no]",
    )
    add_listening(parser)


def add_truth(parser: argparse.ArgumentParser) -> None:
    """The options that say where the truth is."""
    parser.add_argument(
        "--truth",
        type=Path,
        metavar="FILE",
        help="A CSV table with start,end,id and azimuth_deg, room_azimuth_deg or x_m,y_m; "
        "or another bag. [the bag's own]",
    )
    parser.add_argument(
        "--truth-topic", default="", metavar="TOPIC", help="A SpeakerArray topic. [truth]"
    )


def execute(arguments: argparse.Namespace) -> None:
    """Replay, score and report."""
    config, predictions = read_options(arguments), arguments.predictions
    recorded = arguments.recorded or arguments.speakers_topic
    if recorded and (predictions or arguments.prompt or arguments.cue):
        raise BiearError("--recorded does not listen, so it takes no prompts or --predictions.")
    output = evaluate.report_folder(arguments.output, [*arguments.input, arguments.truth])
    if predictions and output.path.resolve().is_relative_to(os.path.realpath(predictions)):
        raise BiearError("The bag needs a folder of its own. Use --predictions OUTPUT/predictions.")
    with ExitStack() as stack:
        stack.enter_context(logging_redirect_tqdm())
        warnings = stack.enter_context(evaluate.noted_warnings())
        recording = stack.enter_context(open_recording(arguments.input, config))
        truth = evaluate.find_truth(recording, arguments.truth, arguments.truth_topic)
        clips = None
        if recorded:
            topic, heard = _recorded(recording, arguments.speakers_topic, config)
            about = evaluate.describe(recording, config, recorded=topic)
        else:
            heard, clips = _listened(recording, arguments, config, truth)
            about = evaluate.describe(recording, config)
        say(evaluate.conclude(output, heard, truth, about, warnings, clips))


def _listened(
    recording: Recording,
    arguments: argparse.Namespace,
    config: StreamConfig,
    truth: TruthSource | None,
) -> tuple[Log, list[Clip] | None]:
    packets = chunked(recording.packets(), arguments)
    listener, given = Listener(replace(config, prompt="")), read_prompts(arguments, config)
    first = list(islice(packets, 1))  # Bad input is refused before the wait for CLAP.
    recording.suggest_yaw()
    path, inputs = arguments.predictions, [recording.path, arguments.truth]
    with new_bag(path, "predictions", inputs) if path else nullcontext() as bag:
        named = truth.prompts if truth and arguments.truth_prompts else []
        try:
            listener.set_prompts(given or named)
        except BiearError as error:
            advice = "" if given else " The truth has prompts: --no-prompts leaves them out."
            raise BiearError(f"{error}{advice}") from error
        if warning := listener.prompt_status[1]:
            log.warning("%s", warning)
        labels = [prompt.label for prompt in listener.prompts]
        heard, written = Log(labels), 0
        clips = Clips(listener) if arguments.audio else None
        frame_id = getattr(config, "frame_id", NodeConfig().frame_id)
        updates = replay.listened(chain(first, packets), listener)
        for moment, update in with_progress(updates, recording.seconds):
            heard.add(moment, update)
            if clips:
                clips.add(moment, update)
            if bag:
                clock = moment.clock(update.time)
                written = max(written, moment.arrival_ns)
                message = MAKER.speaker_array(update, clock, frame_id, True, labels)
                bag.write("/speakers", written, message)
                positions = MAKER.position_array(update, clock, listener.yaw.base.frame)
                bag.write("/positions", written, positions)
    return heard, clips.finish() if clips else None


def _recorded(recording: Recording, wanted: str, config: StreamConfig) -> tuple[str, Log]:
    topic = recording.bag and replay.speakers_topic(recording.bag, wanted, "speakers")
    if not topic:
        raise BiearError(
            f"{recording.path} has no topic `speakers`. Name another with --speakers-topic, or "
            "leave out --recorded to listen to the audio."
        )
    heard = Log()
    messages = replay.recorded(recording, topic, config)
    for moment, message in with_progress(messages, recording.seconds):
        heard.add_message(moment, message)
    assert recording.bag
    for message in replay.recorded_positions(recording.bag, replay.beside(topic, "positions")):
        heard.add_position_message(message)
    events = replay.recorded_events(recording.bag, replay.beside(topic, "events"))
    if events is None:
        heard.events = None
    else:
        heard.add_event_messages(events)
    return topic, heard
