"""Where training runs: one processor or GPU, or several through torchrun."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, distributed

from biear_ros.errors import BiearError
from biear_training.training.recipe import Recipe


def choose(recipe: Recipe) -> torch.device:
    """This process's device, if it can do what the recipe asks."""
    found = torch.cuda.device_count()
    if recipe.device == "cpu" or (recipe.device == "auto" and not found):
        if recipe.bfloat16 and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
            raise BiearError("This processor has no bfloat16. Set `bfloat16: false` in the recipe.")
        return torch.device("cpu")
    index = int(os.environ.get("LOCAL_RANK", 0))
    if index >= found:
        raise BiearError(
            f"This process needs CUDA device {index}, and PyTorch finds {found}. "
            "Set `device: cpu`, or start no more processes than there are GPUs."
        )
    torch.cuda.set_device(index)
    torch.backends.cudnn.deterministic = True
    if recipe.bfloat16 and not torch.cuda.is_bf16_supported(including_emulation=False):
        raise BiearError("This GPU has no bfloat16. Set `bfloat16: false` in the recipe.")
    return torch.device("cuda", index)


@contextmanager
def joined() -> Iterator[None]:
    """Join the process group for the time of the block, if torchrun started this process."""
    torch.set_flush_denormal(True)
    if "WORLD_SIZE" not in os.environ:
        yield
        return
    distributed.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo")
    try:
        yield
    finally:
        distributed.destroy_process_group()


def rank_and_count() -> tuple[int, int]:
    """This process's rank, and the number of processes."""
    if distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


def wait_for_all() -> None:
    """Go on only once every process has come this far."""
    mean(torch.zeros(1))


def mean(values: Tensor) -> Tensor:
    """The mean of these values, and of those that the other processes give."""
    total, processes = values.mean(), rank_and_count()[1]
    if processes > 1:
        distributed.all_reduce(total)
    return total / processes
