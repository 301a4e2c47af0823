"""PyTorch under NumPy's names, as far as the programs use them. This module is PyTorch's `xp`."""

from typing import Any

import torch
from torch.nn import functional

from .program import Array

abs, argmin, clip, concatenate = torch.abs, torch.argmin, torch.clip, torch.concatenate
cos, cumsum, exp, fft, floor = torch.cos, torch.cumsum, torch.exp, torch.fft, torch.floor
log, log10, log1p, mean, roll = torch.log, torch.log10, torch.log1p, torch.mean, torch.roll
round, sign, sin, sqrt, stack = torch.round, torch.sign, torch.sin, torch.sqrt, torch.stack
sum, tanh, where = torch.sum, torch.tanh, torch.where
# The programs give `maximum` only a number as its second operand.
max, maximum = torch.amax, torch.clamp_min
scaled_dot_product_attention = functional.scaled_dot_product_attention

PAD_MODES = {"constant": "constant", "edge": "replicate", "reflect": "reflect", "wrap": "circular"}


def std(a: Array, axis: int | None = None) -> Array:
    return torch.std(a, dim=axis, correction=0)


def pad(a: Array, width: Any, mode: str) -> Array:
    """Every axis gets the same `width`, which is a number or a pair."""
    if isinstance(width, int):
        width = (width, width)
    # PyTorch wants an axis of channels before those that it pads.
    return functional.pad(a[None], width * a.ndim, PAD_MODES[mode])[0]


def bincount(bins: Array, weights: Array, length: int) -> Array:
    """PyTorch's own `bincount` has a length that depends on the data, which would split the graph."""
    return weights.new_zeros(length).index_add(0, bins, weights)
