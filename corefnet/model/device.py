"""What keeps a step from waiting on the device: constants uploaded once, and results fetched together."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache

import torch
from torch import Tensor


@lru_cache(maxsize=256)
def constant(values: tuple[int, ...], device: torch.device) -> Tensor:
    with torch.inference_mode(False):
        return torch.tensor(values, device="cpu").to(device)


def full_precision(device: torch.device) -> AbstractContextManager[object]:
    return torch.autocast(device.type, enabled=False) if torch.amp.is_autocast_available(device.type) else nullcontext()


def moved(tensors: Sequence[Tensor], device: torch.device) -> list[Tensor]:
    """One transfer for each type of value, however many tensors there are."""
    result = list(tensors)
    for dtype in {each.dtype for each in tensors if each.device != device}:
        places = [at for at, each in enumerate(tensors) if each.dtype == dtype and each.device != device]
        joined = torch.cat([tensors[at].flatten() for at in places]).to(device)
        for at, part in zip(places, joined.split([tensors[at].numel() for at in places]), strict=True):
            result[at] = part.view(tensors[at].shape)
    return result


def fetched(tensors: Sequence[Tensor]) -> list[Tensor]:
    """On the host, after one wait. Whole numbers come as float32 on the way, which is exact below sixteen million."""
    if all(each.is_cpu for each in tensors):
        return list(tensors)
    joined = moved([each.float() for each in tensors], torch.device("cpu"))
    return [
        part if each.is_floating_point() else part.to(each.dtype) for part, each in zip(joined, tensors, strict=True)
    ]


def ranks(values: Tensor, most: int) -> tuple[Tensor, int]:
    """Each value's place among the distinct ones, of which there are at most ``most``, and a bound on those places."""
    if values.is_cpu:
        distinct, places = values.unique(return_inverse=True)
        return places, len(distinct)
    ordered, order = values.flatten().sort()
    places = (ordered != ordered.roll(1)).index_fill(0, order.new_zeros(min(len(order), 1)), False).cumsum(0)
    return torch.empty_like(places).scatter_(0, order, places).view(values.shape), most
