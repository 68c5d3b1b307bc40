"""A device that is not the CPU, for machines without one. It computes on the CPU, refuses to mix, and counts waits."""

from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

DEVICE = torch.device("meta")
#: On a GPU, the host must wait for these to learn a value or a shape.
_WAITING = {
    "_local_scalar_dense",
    "nonzero",
    "_unique2",
    "unique_consecutive",
    "masked_select",
    "isin",
    "bincount",
    "equal",
}
_MAY_MIX = {"_to_copy", "copy_", "index", "index_put_", "index_put"}


class Elsewhere(torch.Tensor):
    @staticmethod
    def __new__(cls, inner):
        sizes = {"strides": inner.stride(), "storage_offset": inner.storage_offset(), "dtype": inner.dtype}
        made = torch.Tensor._make_wrapper_subclass(cls, inner.shape, device=DEVICE, **sizes)
        made.inner = inner
        return made

    @classmethod
    def __torch_dispatch__(cls, function, types, arguments=(), options=None):
        return Operations().__torch_dispatch__(function, types, arguments, options)

    def tolist(self):
        return self.cpu().tolist()


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.waits = []

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        name, options = function.overloadpacket.__name__, dict(options or {})
        tensors = [each for each in tree_leaves((arguments, options)) if isinstance(each, torch.Tensor)]
        was_there = any(isinstance(each, Elsewhere) for each in tensors)
        if (
            was_there
            and name not in _MAY_MIX
            and any(each.dim() and not isinstance(each, Elsewhere) for each in tensors)
        ):
            raise RuntimeError(f"{name} was given tensors on two devices")
        if was_there and name.startswith("index") and not isinstance(arguments[0], Elsewhere):
            raise RuntimeError(f"{name} was given a tensor on the host and indices on the device")
        goes_there = was_there if options.get("device") is None else options["device"] == DEVICE
        by_mask = name.startswith("index") and any(
            each.dtype == torch.bool for each in tree_leaves(arguments[1:2]) if torch.is_tensor(each)
        )
        unsized = name == "repeat_interleave" and options.get("output_size") is None
        if was_there and (name in _WAITING or by_mask or unsized or not goes_there):
            self.waits.append(name)
        options |= {"device": torch.device("cpu")} if options.get("device") == DEVICE else {}
        inner, options = tree_map(
            lambda each: each.inner if isinstance(each, Elsewhere) else each, (arguments, options)
        )
        result = function(*inner, **options)
        if name.endswith("_") and arguments:
            return arguments[0]
        return tree_map(lambda each: Elsewhere(each) if goes_there and isinstance(each, torch.Tensor) else each, result)


class _Literals(TorchFunctionMode):
    """torch would make these without their values, as it does for the real "meta"."""

    def __torch_function__(self, function, types, arguments=(), options=None):
        options = options or {}
        if function is torch.tensor and torch.device(options.get("device") or "cpu") == DEVICE:
            return function(*arguments, **options | {"device": "cpu"}).to(DEVICE)
        if function is torch.Tensor.new_tensor and isinstance(arguments[0], Elsewhere):
            return torch.tensor(arguments[1], dtype=options.get("dtype", arguments[0].dtype)).to(DEVICE)
        return function(*arguments, **options)


@contextmanager
def stand_in():
    """Gives the list of waits so far."""
    from corefnet.model.device import constant

    # A move to a GPU keeps each parameter the same object, which an encoder and its model rely on.
    torch.__future__.set_swap_module_params_on_conversion(True)
    try:
        with _Literals(), Operations() as operations:
            yield operations.waits
    finally:
        torch.__future__.set_swap_module_params_on_conversion(False)
        constant.cache_clear()
