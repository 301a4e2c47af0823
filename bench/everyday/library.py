"""A library with a call's inputs loaded, which computes and times the call."""

import functools
import importlib
import re
import time
from collections.abc import Callable
from typing import Any

import kernlink as kl
import scipy.sparse

from . import formulas

# The inputs that calls write to, and those that they see through the drawn view.
WRITTEN, VIEWED = ("b", "table"), ("a", "b")


def loaded(library: str, value: Any) -> Any:
    module = importlib.import_module(library)
    if isinstance(value, list):
        return [loaded(library, each) for each in value]
    if isinstance(value, int | tuple):
        return value
    if scipy.sparse.issparse(value):
        return loaded_sparse(library, value)
    if library == "kernlink":
        return kl.load(value).copy_to_device()
    return module.tensor(value, device="cuda") if library == "torch" else module.array(value)


def loaded_sparse(library: str, value: Any) -> Any:
    if library == "torch":
        parts = (loaded(library, part) for part in (value.indptr, value.indices, value.data))
        return importlib.import_module(library).sparse_csr_tensor(*parts, value.shape)
    if library == "cupy":
        return importlib.import_module("cupyx.scipy.sparse").csr_matrix(scipy.sparse.csr_matrix(value))
    return kl.sparse.load(value) if library == "kernlink" else value


def arrays_in(value: Any) -> list[kl.Array]:
    if isinstance(value, dict):
        return arrays_in(list(value.values()))
    if isinstance(value, tuple | list):
        return [array for each in value for array in arrays_in(each)]
    if isinstance(value, kl.sparse.CsrArray):
        return [value.data]
    return [value] if isinstance(value, kl.Array) else []


class Library:
    def __init__(self, name: str, host: dict[str, Any], view: str) -> None:
        name = "numpy" if name == "opencv" else name
        module = importlib.import_module(name)
        self.first_seconds = 0.0
        self.finish: Callable[[Any], object] = lambda _: None
        self.names = {key: loaded(name, value) for key, value in host.items()}
        self.names |= {key: eval(key + view, self.names) for key in VIEWED if key in host}
        self.names["np"] = module
        if name == "torch":
            module.set_default_device("cuda")
            self.finish = lambda _: module.cuda.synchronize()
            return
        self.names["rng"] = module.random.default_rng(0)
        if name == "kernlink":
            # What a call wrote is pending too.
            self.finish = functools.partial(self._finish_ours, arrays_in([*map(self.names.get, WRITTEN)]))
            return
        if name == "cupy":
            self.finish = lambda _: module.cuda.runtime.deviceSynchronize()
        self.names["formulas"] = formulas
        for area in ("ndimage", "special", "signal", "fft"):
            self.names[area] = importlib.import_module(f"{'cupyx.' * (name == 'cupy')}scipy.{area}")

    @staticmethod
    def _finish_ours(written: list[kl.Array], result: Any) -> None:
        if type(result) is kl.Array:
            kl.evaluate(result, *written)
        else:
            kl.evaluate(*arrays_in(result), *written)
        kl.synchronize()

    def result(self, call: str) -> Any:
        if "cv2." in call:
            self.names["cv2"] = importlib.import_module("cv2")
        if "skimage." in call:
            package = "cucim.skimage" if self.names["np"].__name__ == "cupy" else "skimage"
            self.names["skimage"] = importlib.import_module(package)
        start = time.perf_counter()
        result = eval(call, self.names)
        self.finish(result)
        self.first_seconds = time.perf_counter() - start
        return result

    def seconds(self, call: str) -> float:
        """The least of several times, with the result computed and the device waited for."""
        # The threads of another library's BLAS spin for a while after its last call.
        time.sleep(0.15 if re.search("linalg|@|einsum|dot|vec|inner|cov|corr|fit|norm|matmul", call) else 0)
        self.result(call)
        code, times = compile(call, "call", "eval"), list[float]()
        while len(times) < 2 or (len(times) < 8 and sum(times) < 0.1) or sum(times) < 0.002:
            start = time.perf_counter()
            self.finish(eval(code, self.names))
            times.append(time.perf_counter() - start)
        return min(times)

    def seconds_if_it_can(self, call: str) -> float:
        try:
            return self.seconds(call)
        except (
            AttributeError,
            ImportError,
            IndexError,
            NameError,
            NotImplementedError,
            RuntimeError,
            TypeError,
            ValueError,
        ):
            return float("inf")
        except Exception as error:
            # OpenCV has some calls only for some types.
            if type(error).__module__ == "cv2":
                return float("inf")
            raise
