"""What the `info` and `stats` calls return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from ._core import Device, DType

__all__ = [
    "ArrayInfo",
    "DeviceInfo",
    "ImageProperties",
    "KernelInfo",
    "KernelStats",
    "MemoryStats",
    "Parameter",
]

Language = Literal["cuda", "opencl"]
Status = Literal["uninitialized", "synchronized", "stale"]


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
    """What makes an array of [pages x] height x width [x channels] an image.

    `depth` is the bits per sample in its file, and `range` the value of white.
    """

    page_axis: bool
    channel_axis: bool
    color_space: Literal["gray", "rgb"]
    alpha: bool
    depth: int
    range: float
    signed_samples: bool = False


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
