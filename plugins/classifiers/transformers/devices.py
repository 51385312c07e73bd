"""Which device to compute on, and what its errors mean."""

import warnings

import torch

import harness


def choose_device(name: str) -> tuple[torch.device, list[str]]:
    """The device, with a note if `auto` had to pass over a GPU."""
    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    if name == "auto":
        device = torch.device(next((kind for kind, count in present.items() if count), "cpu"))
    else:
        device = torch.device(name)
    if (device.index or 0) >= present.get(device.type, 1):
        raise harness.UserError(f'torch finds no device {name!r} here. Set device = "auto".')
    if problem := _why_unusable(device):
        return fall_back(name, problem)
    return device, []


def fall_back(name: str, problem: str) -> tuple[torch.device, list[str]]:
    if name != "auto":
        raise harness.UserError(
            f'The device {name!r} cannot be used ({problem}). Set device = "auto" or "cpu".'
        )
    return torch.device("cpu"), [f"It ran on the CPU, as the GPU could not be used ({problem})."]


def is_out_of_memory(error: RuntimeError) -> bool:
    """MPS and cuBLAS say so only in their messages."""
    said = "out of memory" in str(error) or "ALLOC_FAILED" in str(error)
    return said or isinstance(error, torch.OutOfMemoryError)


def free_memory(device: torch.device) -> None:
    if device.type != "cpu":
        getattr(torch, device.type).empty_cache()


def _why_unusable(device: torch.device) -> str | None:
    """A GPU that torch counts may have too old a driver, no kernels in this build, or no room."""
    if device.type == "cpu":
        return None
    with warnings.catch_warnings(record=True, action="always") as caught:
        if device.type == "cuda" and not torch.cuda.is_available():
            return _first_line(caught[0].message) if caught else "torch cannot start CUDA"
        try:
            ones = torch.ones(2, 2, device=device)
            (ones @ ones).cpu()
        except (RuntimeError, AssertionError) as error:
            return _first_line(error)
    return None


def _first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0].rstrip(".")
