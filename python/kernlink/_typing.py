"""The names in the stubs' signatures. Only type checkers import this."""

from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import Any, Literal, Protocol, SupportsComplex, SupportsFloat, SupportsIndex, TypeAlias

from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._core import Array, CsrArray, Device, DType, Local, Sampler, Struct, Surface, Texture


class Picture(Protocol):
    """A Pillow image."""

    def getbands(self) -> tuple[str, ...]: ...


class Figure(Protocol):
    """A Matplotlib figure."""

    def get_dpi(self) -> float: ...


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> tuple[int, int]: ...


class SupportsCudaArrayInterface(Protocol):
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...


class ScipySparse(Protocol):
    def tocsr(self) -> Any: ...


class Results(Protocol):
    """A named tuple of the buffers that are not const."""

    def __getattr__(self, name: str) -> Any: ...
    def __getitem__(self, key: int | str) -> Any: ...
    def __iter__(self) -> Any: ...
    def __len__(self) -> int: ...


Number: TypeAlias = SupportsComplex | SupportsFloat | complex
HostArray: TypeAlias = NDArray[Any]
HostData: TypeAlias = ArrayLike | Picture | Figure
Data: TypeAlias = Array | HostData | SupportsDLPack | SupportsCudaArrayInterface
Factor: TypeAlias = Data | CsrArray | ScipySparse
Argument: TypeAlias = Data | Local | Struct | Texture | Surface | Sampler | None
TypeLike: TypeAlias = DType | DTypeLike
DeviceLike: TypeAlias = Device | str
Integers: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Sized: TypeAlias = Integers | Callable[[dict[str, Any]], Integers]
Numbers: TypeAlias = Number | Data
Padding: TypeAlias = Literal["edge", "reflect", "symmetric", "wrap"] | Number
Precision: TypeAlias = Literal["single", "double"]
Pick: TypeAlias = SupportsIndex | slice | EllipsisType | Data | None
Key: TypeAlias = Pick | tuple[Pick, ...]
