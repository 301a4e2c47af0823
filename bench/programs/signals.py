"""Signals: a filter as a loop over its taps, a spectrum, and wavelets by strided slices."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .program import Array, Arrays, Module, Program, Random


def fir_filter(xp: Module, signal: Array, taps: Array) -> Arrays:
    """A filter of finite response, as a sum of delayed copies."""
    length = signal.shape[0] - taps.shape[0] + 1
    filtered = taps[0] * signal[:length]
    for k in range(1, taps.shape[0]):
        filtered += taps[k] * signal[k : k + length]
    return [filtered]


def fir_inputs(random: Random, n: int) -> Arrays:
    return [random.standard_normal(n, np.float32), np.hamming(31).astype(np.float32)]


def welch_spectrum(xp: Module, signal: Array, window: Array) -> Arrays:
    """Welch's estimate of the power at each frequency, in decibels, from frames that overlap by half."""
    halves = signal.reshape(-1, window.shape[0] // 2)
    frames = xp.concatenate([halves[:-1], halves[1:]], axis=1)
    spectra = xp.fft.rfft((frames - xp.mean(frames, axis=1, keepdims=True)) * window)
    power = xp.mean(spectra.real**2 + spectra.imag**2, axis=0)
    return [10 * xp.log10(power)]


def welch_inputs(random: Random, frames: int) -> Arrays:
    return [random.standard_normal(256 * frames, np.float32), np.hanning(512).astype(np.float32)]


def interleave(xp: Module, even: Array, odd: Array) -> Array:
    signal = xp.zeros(2 * even.shape[0], dtype=even.dtype)
    signal[0::2] = even
    signal[1::2] = odd
    return signal


def interleave_compiled(xp: Module, even: Array, odd: Array) -> Array:
    return xp.stack([even, odd], axis=1).reshape(-1)


def wavelet_denoise(xp: Module, signal: Array, merge: Callable[..., Array] = interleave) -> Arrays:
    """Shrinks the details of four levels of Haar's wavelet towards zero, and rebuilds the signal."""
    scale = 0.5**0.5
    details = []
    for _ in range(4):
        detail = scale * (signal[0::2] - signal[1::2])
        signal = scale * (signal[0::2] + signal[1::2])
        details.append(xp.sign(detail) * xp.maximum(xp.abs(detail) - 0.5, 0))
    for detail in reversed(details):
        signal = merge(xp, scale * (signal + detail), scale * (signal - detail))
    return [signal]


PROGRAMS = [
    Program("fir-filter", fir_filter, fir_inputs, (100, 2_000_000, 25_000_000)),
    Program("welch-spectrum", welch_spectrum, welch_inputs, (6, 8000, 100_000)),
    Program(
        "wavelet-denoise",
        wavelet_denoise,
        lambda random, n: [random.standard_normal(n, np.float32)],
        (96, 4_000_000, 48_000_000),
        jax_text=partial(wavelet_denoise, merge=interleave_compiled),
        torch_text=partial(wavelet_denoise, merge=interleave_compiled),
    ),
]
