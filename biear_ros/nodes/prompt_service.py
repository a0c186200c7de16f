"""What a SetPrompt request does to a listener."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from biear_ros.errors import BiearError
from biear_ros.listener import Listener
from biear_ros.nodes.lifecycle import NOT_CONFIGURED
from biear_ros.prompts.prompt import Prompt, tidy
from biear_ros.prompts.signature import signature
from biear_ros.srv import SetPrompt
from biear_ros.units import SAMPLE_RATE, Array

Request: TypeAlias = SetPrompt.Request
TEACH = 3  # The service has no constant for it, since a released definition never changes.


def answer(
    listener: Listener | None, request: Request, listed: Sequence[Prompt]
) -> SetPrompt.Response:
    """A refusal leaves the prompts as they were.

    A request has no threshold. It takes that of the `listed` prompt with its label, if any.
    """
    if listener is None:
        return SetPrompt.Response(message=NOT_CONFIGURED)
    try:
        if request.operation == TEACH:
            message = _teach(listener, request)
        else:
            listener.set_prompts(_changed(listener.prompts, request, listed))
            message = "Accepted." if listener.prompts else "No prompts are set."
        status, detail = listener.prompt_status
        success = True
        message += f" {detail}" if status == "loading" else ""
    except BiearError as error:
        success, message = False, str(error)
    labels = [prompt.label for prompt in listener.prompts]
    return SetPrompt.Response(success=success, message=message, prompts=labels)


def _cue(request: Request) -> Array | None:
    return np.asarray(request.cue, np.float32) if len(request.cue) else None


def _teach(listener: Listener, request: Request) -> str:
    if request.text.strip():
        raise BiearError("TEACH takes no text. Give the sound's name as its label.")
    cues = listener.teach(request.label, _cue(request), request.cue_sample_rate).cues
    reply = f"Accepted as cue {len(cues)}, which lasts {len(cues[-1]) / SAMPLE_RATE:.1f} s."
    if agreeing := len(signature(cues)):
        return f"{reply} {agreeing} cues are of one sound, and only that sound will match."
    if len(cues) > 1:
        return f"{reply} The cues differ, so any sound of their kind will match."
    return f"{reply} Teach it twice more."


def _changed(
    prompts: tuple[Prompt, ...], request: Request, listed: Sequence[Prompt]
) -> list[Prompt]:
    operation = request.operation
    if operation not in (Request.REPLACE, Request.ADD, Request.REMOVE):
        raise BiearError(
            f"operation must be 0 (REPLACE), 1 (ADD), 2 (REMOVE) or 3 (TEACH), not {operation}."
        )
    name = tidy(request.label) or tidy(request.text)
    if operation != Request.ADD and not name and not len(request.cue):
        return []
    if operation == Request.REMOVE:
        kept = [x for x in prompts if not name or name not in (x.label, x.text)]
        if len(kept) == len(prompts):
            raise BiearError(
                f"No prompt has the label {name!r}. This reply lists those that are set."
            )
        return kept
    prompt = Prompt(
        request.text,
        cue=_cue(request),
        cue_sample_rate=request.cue_sample_rate,
        label=request.label,
        threshold=next((x.threshold for x in listed if x.label == name), None),
    )
    others = [x for x in prompts if x.label != name]
    return [*others, prompt] if operation == Request.ADD else [prompt]
