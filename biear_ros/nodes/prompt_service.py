"""What a SetPrompt request does to a listener."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from biear_ros.errors import BiearError
from biear_ros.listener import Listener
from biear_ros.nodes.lifecycle import NOT_CONFIGURED
from biear_ros.prompts.prompt import Prompt, tidy
from biear_ros.srv import SetPrompt

Request: TypeAlias = SetPrompt.Request


def answer(
    listener: Listener | None, request: Request, listed: Sequence[Prompt]
) -> SetPrompt.Response:
    """A refusal leaves the prompts as they were.

    A request has no threshold. It takes that of the `listed` prompt with its label, if any.
    """
    if listener is None:
        return SetPrompt.Response(message=NOT_CONFIGURED)
    try:
        listener.set_prompts(_changed(listener.prompts, request, listed))
        status, detail = listener.prompt_status
        success, message = True, "Accepted." if listener.prompts else "No prompts are set."
        message += f" {detail}" if status == "loading" else ""
    except BiearError as error:
        success, message = False, str(error)
    labels = [prompt.label for prompt in listener.prompts]
    return SetPrompt.Response(success=success, message=message, prompts=labels)


def _changed(
    prompts: tuple[Prompt, ...], request: Request, listed: Sequence[Prompt]
) -> list[Prompt]:
    operation = request.operation
    if operation not in (Request.REPLACE, Request.ADD, Request.REMOVE):
        raise BiearError(f"operation must be 0 (REPLACE), 1 (ADD) or 2 (REMOVE), not {operation}.")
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
        cue=np.asarray(request.cue, np.float32) if len(request.cue) else None,
        cue_sample_rate=request.cue_sample_rate,
        label=request.label,
        threshold=next((x.threshold for x in listed if x.label == name), None),
    )
    others = [x for x in prompts if x.label != name]
    return [*others, prompt] if operation == Request.ADD else [prompt]
