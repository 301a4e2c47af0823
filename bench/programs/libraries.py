"""How each library runs a program, waits for it, and counts what it used."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from .program import Array, Arrays, Program

# One way to run a whole program, from its inputs to its results.
Form = Callable[[Arrays], Arrays]


class NumPy:
    """The other libraries override what they do differently."""

    def __init__(self, device: str) -> None:
        self.xp: Any = np

    def upload(self, array: Array) -> Array:
        return array

    def download(self, array: Array) -> Array:
        return np.asarray(array)

    def wait(self, results: Arrays) -> None:
        """Returns once the results are computed."""

    def trim(self) -> None:
        """Gives cached memory back, since other processes share the device."""

    def forms(self, program: Program) -> dict[str, Form]:
        """The ordinary ways to run a program. The quickest counts, and the first gives the first call."""
        return {"plain": partial(program.run, self.xp)}

    def usage(self, form: Form, inputs: Arrays) -> dict[str, int]:
        """The peak bytes of one run beyond its inputs, and its launches where the library counts them."""
        tracemalloc.start()
        form(inputs)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return {"peak_bytes": peak}


class Kernlink(NumPy):
    def __init__(self, device: str) -> None:
        import kernlink

        kernlink.set_default_device(device)
        self.xp = kernlink

    def upload(self, array: Array) -> Array:
        return self.xp.load(array).copy_to_device()

    def download(self, array: Array) -> Array:
        return array.get()

    def wait(self, results: Arrays) -> None:
        self.xp.evaluate(*results)
        self.xp.synchronize()

    def trim(self) -> None:
        self.xp.trim()

    def usage(self, form: Form, inputs: Arrays) -> dict[str, int]:
        # Setting the limit starts the count of the peak again.
        self.xp.set_memory_limit(None)
        held, launches = self.xp.memory_stats().live_bytes, self.xp.kernel_stats().launches
        self.wait(form(inputs))
        return {
            "peak_bytes": self.xp.memory_stats().peak_bytes - held,
            "launches": self.xp.kernel_stats().launches - launches,
        }


class CuPy(NumPy):
    def __init__(self, device: str) -> None:
        import cupy

        self.xp = cupy
        self.pool = cupy.get_default_memory_pool()

    def upload(self, array: Array) -> Array:
        return self.xp.asarray(array)

    def download(self, array: Array) -> Array:
        return self.xp.asnumpy(array)

    def wait(self, results: Arrays) -> None:
        self.xp.cuda.Stream.null.synchronize()

    def trim(self) -> None:
        self.pool.free_all_blocks()

    def usage(self, form: Form, inputs: Arrays) -> dict[str, int]:
        used = [self.pool.used_bytes()]

        def allocate(size: int) -> Any:
            memory = self.pool.malloc(size)
            used.append(self.pool.used_bytes())
            return memory

        with self.xp.cuda.using_allocator(allocate):
            self.wait(form(inputs))
        return {"peak_bytes": max(used) - used[0]}


class Jax(NumPy):
    def __init__(self, device: str) -> None:
        import jax

        jax.config.update("jax_platforms", "cpu" if device == "cpu" else "cuda")
        jax.config.update("jax_enable_x64", True)
        # The default on a GPU is TF32, which is less accurate than the others' products.
        jax.config.update("jax_default_matmul_precision", "highest")
        self.jax = jax
        self.xp = SimpleNamespace(**vars(jax.numpy))
        # A compiled count must be told its length.
        self.xp.bincount = lambda bins, weights, length: jax.numpy.bincount(bins, weights, length=length)

    def upload(self, array: Array) -> Array:
        return self.jax.device_put(array)

    def wait(self, results: Arrays) -> None:
        self.jax.block_until_ready(results)

    def forms(self, program: Program) -> dict[str, Form]:
        text = partial(program.jax_text or program.text, self.xp)
        if program.steps == 1:
            return {"jit": self.jax.jit(lambda inputs: text(*inputs))}

        def loop(unroll: int, inputs: Arrays) -> Any:
            state, constants = list(inputs[: program.state]), inputs[program.state :]
            return self.jax.lax.fori_loop(
                0, program.steps, lambda _, state: text(*state, *constants), state, unroll=unroll
            )

        # With two steps a turn, a stencil alternates between two buffers and needs no copy.
        return {f"jit, unroll {unroll}": self.jax.jit(partial(loop, unroll)) for unroll in (2, 10)}

    def usage(self, form: Any, inputs: Arrays) -> dict[str, int]:
        plan = form.lower(inputs).compile().memory_analysis()
        return {"peak_bytes": plan.temp_size_in_bytes + plan.output_size_in_bytes}


class PyTorch(NumPy):
    def __init__(self, device: str) -> None:
        import torch

        from . import torch_names

        self.torch = torch
        self.xp = torch_names
        self.on_gpu = device != "cpu"

    def upload(self, array: Array) -> Array:
        return self.torch.from_numpy(array).to("cuda" if self.on_gpu else "cpu")

    def download(self, array: Array) -> Array:
        return array.cpu().numpy()

    def wait(self, results: Arrays) -> None:
        if self.on_gpu:
            self.torch.cuda.synchronize()

    def trim(self) -> None:
        if self.on_gpu:
            self.torch.cuda.empty_cache()

    def forms(self, program: Program) -> dict[str, Form]:
        text, xp = program.torch_text or program.text, self.xp
        in_place, unroll = program.in_place, program.torch_unroll

        def advance(state: Arrays, constants: Arrays) -> Arrays:
            # The compiler removes these copies. Without them it would add one, to write back to its inputs.
            if in_place:
                state = [array.clone() for array in state]
            for _ in range(unroll):
                state = text(xp, *state, *constants)
            return state

        def loop(advance: Callable[[Arrays, Arrays], Arrays], inputs: Arrays) -> Arrays:
            state, constants = inputs[: program.state], inputs[program.state :]
            for _ in range(program.steps // unroll):
                state = advance(state, constants)
            return state

        compiled = self.torch.compile(advance, fullgraph=True, dynamic=False)
        return {"compile": partial(loop, compiled), "plain": partial(loop, advance)}

    def usage(self, form: Form, inputs: Arrays) -> dict[str, int]:
        if not self.on_gpu:
            return {}
        self.torch.cuda.reset_peak_memory_stats()
        held = self.torch.cuda.memory_allocated()
        self.wait(form(inputs))
        return {"peak_bytes": self.torch.cuda.max_memory_allocated() - held}


# The libraries, by the names of their modules.
LIBRARIES = {"kernlink": Kernlink, "numpy": NumPy, "cupy": CuPy, "jax": Jax, "torch": PyTorch}
