"""Sparse vectors and matrices, in compressed rows. `dot` and `@` multiply them."""

from ._core import CsrArray as CsrArray
from ._core import _load_sparse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._typing import DeviceLike, Integers, TypeLike
del TYPE_CHECKING

__all__ = ["CsrArray", "load"]


def load(
    data: "Any",
    indices: "Any" = None,
    indptr: "Any" = None,
    shape: "Integers | None" = None,
    *,
    dtype: "TypeLike | None" = None,
    device: "DeviceLike | None" = None,
) -> CsrArray:
    """A sparse array from a dense one, from any of SciPy's, or from `data`, `indices`, `indptr` and `shape`.

    As in SciPy, those three may come as one tuple. Columns may be in any order, and repeats are summed.
    """
    if hasattr(data, "tocsr"):
        data = data.tocsr()
    if hasattr(data, "indptr"):
        data, indices, indptr, shape = data.data, data.indices, data.indptr, data.shape
    elif isinstance(data, tuple) and len(data) == 3 and indices is None and hasattr(data[2], "__len__"):
        data, indices, indptr = data
    return _load_sparse(data, indices, indptr, shape, dtype=dtype, device=device)


def _parts(array: CsrArray) -> "tuple[Any, ...]":
    return array.data.get(), array.indices.get(), array.indptr.get()


def _to_scipy(array: CsrArray) -> "Any":
    import scipy.sparse

    return scipy.sparse.csr_array(_parts(array), array.shape)


def _reduce(array: CsrArray) -> "tuple[Any, ...]":
    return load, (*_parts(array), array.shape)
