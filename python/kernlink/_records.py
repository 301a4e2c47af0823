"""The records that calls such as `info`, `time` and `tune` return."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from pathlib import Path

    from ._core import Device, DType, Kernel

__all__ = [
    "AccessPattern",
    "ArrayInfo",
    "CacheInfo",
    "CompiledKernel",
    "DeviceInfo",
    "ImageProperties",
    "KernelInfo",
    "KernelStats",
    "MemoryStats",
    "Parameter",
    "Timing",
    "Tuning",
    "Variant",
]

Language = Literal["cuda", "opencl"]
Status = Literal["uninitialized", "synchronized", "stale"]
# Pairs of a key and its bytes.
Notes = tuple[tuple[str, bytes], ...]


@dataclass(frozen=True)
class DeviceInfo:
    """A device's properties. `language` is that of the kernels it runs; `details` is what else it reports."""

    name: str
    model: str
    vendor: str
    driver: str
    compiler: str
    gpu: bool
    language: Language
    float64: bool
    memory_bytes: int
    max_allocation_bytes: int
    compute_units: int
    warp_size: int
    max_block_threads: int
    max_block: tuple[int, int, int]
    max_grid: tuple[int, int, int]
    shared_memory_bytes: int
    details: dict[str, str]


@dataclass(frozen=True)
class MemoryStats:
    """One device's bytes and transfers. `peak_bytes` counts from when the limit was last set."""

    live_bytes: int
    cached_bytes: int
    peak_bytes: int
    limit_bytes: int
    uploads: int
    downloads: int
    spills: int


@dataclass(frozen=True)
class KernelStats:
    """One device's launches, and runs of its compiler."""

    launches: int
    compiles: int


@dataclass(frozen=True)
class ImageProperties:
    """What makes an array an image: its axes, what its values mean, and what its file held beside them.

    `depth` is the bits per sample in its file, and `range` the value of white. `counts` says that the values
    are measurements, which are never rescaled; otherwise it is a picture.

    `axes` has a letter for each axis, such as "ZCYX". `spacing` and `units` have an entry for each, which is
    None and "" where it is not known. The notes are what only a format's own reader and writer understand.
    """

    page_axis: bool
    channel_axis: bool
    color_space: Literal["gray", "rgb"]
    alpha: bool
    depth: int
    range: float
    signed_samples: bool = False
    counts: bool = False
    axes: str = ""
    spacing: tuple[float | None, ...] = ()
    units: tuple[str, ...] = ()
    channel_names: tuple[str, ...] = ()
    icc_profile: bytes = field(default=b"", repr=False)
    exif: bytes = field(default=b"", repr=False)
    notes: Notes = field(default=(), repr=False)
    channel_notes: tuple[Notes, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        axes = self.axes
        if not axes:
            axes = "IYX" if self.page_axis else "YX"
            if self.channel_axis:
                axes += "C" if self.color_space == "gray" and not self.alpha else "S"
        object.__setattr__(self, "axes", axes)
        object.__setattr__(self, "spacing", self.spacing or (None,) * len(axes))
        object.__setattr__(self, "units", self.units or ("",) * len(axes))


@dataclass(frozen=True)
class ArrayInfo:
    """Where an array's data is. Its views have its `id`; `pending` says that it is not computed yet."""

    id: int
    host_status: Status
    device_status: Status
    pending: bool
    residence: Literal["device_host", "device_only"]
    sharing: Literal["cloned", "shared"]
    dtype: DType
    nbytes: int
    shape: tuple[int, ...]
    device: Device
    image: ImageProperties | None


@dataclass(frozen=True)
class Parameter:
    """One of a kernel's parameters. `dtype`, `size` and `alignment` are a value's or an element's."""

    name: str
    type: str
    kind: Literal["value", "buffer", "local", "other", "texture", "surface", "sampler"]
    dtype: DType | None
    size: int
    alignment: int
    writable: bool


@dataclass(frozen=True)
class KernelInfo:
    """A kernel as it is built for one device. `registers` and `private_bytes` are per thread."""

    name: str
    language: Language
    device: Device
    parameters: tuple[Parameter, ...]
    build_log: str
    max_block_threads: int
    static_shared_bytes: int
    registers: int | None
    private_bytes: int | None


@dataclass(frozen=True)
class CompiledKernel:
    """A kernel's code for one architecture. Registers, and private and spilled bytes, are per thread."""

    name: str
    symbol: str
    architecture: str
    parameters: tuple[Parameter, ...]
    build_log: str
    ptx: str = field(repr=False)
    cubin: bytes = field(repr=False)
    static_shared_bytes: int
    registers: int
    private_bytes: int
    spilled_bytes: int


@dataclass(frozen=True)
class CacheInfo:
    """The disk cache of compiled kernels. It has no `folder` where the user has no home."""

    folder: Path | None
    entries: int
    bytes: int
    limit_bytes: int


@dataclass(frozen=True)
class AccessPattern:
    """What the reads, or the writes, of one array on one line of a kernel would cost a GPU.

    A warp makes the access `requests` times. Those move `transactions` sectors of 32 bytes, or in shared
    memory make so many passes over the banks, where `ideal` would do.
    """

    file: str
    line: int
    array: str
    shared: bool
    writes: bool
    requests: int
    transactions: int
    ideal: int
    wasteful: bool
    text: str


@dataclass(frozen=True)
class Timing:
    """The times of a kernel's launches, in milliseconds."""

    median_ms: float
    min_ms: float
    max_ms: float
    launches: int


@dataclass(frozen=True)
class Variant:
    """One choice of block and macros. `kernel` launches with them. With no `timing`, `failure` says why."""

    block: int | tuple[int, ...] | None
    defines: dict[str, object]
    timing: Timing | None
    failure: str | None
    kernel: Kernel = field(repr=False, compare=False)


@dataclass(frozen=True)
class Tuning:
    """The variants that `Kernel.tune` tried, in order. It prints as a table."""

    variants: tuple[Variant, ...]

    @property
    def best(self) -> Variant:
        """The fastest of those whose results are the first's."""
        return min(self.variants, key=lambda each: each.timing.median_ms if each.timing else math.inf)

    def __str__(self) -> str:
        best = self.best
        rows = []
        for each in self.variants:
            choice = ({"block": each.block} if each.block else {}) | each.defines
            outcome = (
                f"{each.timing.median_ms:.4g} ms"
                if each.timing
                else " ".join(f"{each.failure}".split("\n")[:2])
            )
            rows.append(
                (
                    " ".join(f"{name}={value}" for name, value in choice.items()),
                    outcome + "  best" * (each is best),
                )
            )
        width = max(len(choice) for choice, _ in rows)
        return "\n".join(f"{choice:{width}}  {outcome}" for choice, outcome in rows)
