"""Each library behind one interface, with the functions that the rows use under NumPy's names."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Function = Callable[..., tuple[Any, ...]]


@dataclass
class Library:
    description: str
    names: dict[str, Any]
    upload: Callable[[NDArray[Any]], Any]
    prepare: Callable[[Function], Function]  # into one that returns when its results are in memory
    download: Callable[[Any], NDArray[Any]] = np.asarray


def tensorcl(gpu: bool, fused: bool = True) -> Library:
    os.environ["TENSORCL_FUSION"] = str(int(fused))
    import tensorcl as tc

    def prepare(function: Function) -> Function:
        def run(*inputs: Any) -> tuple[Any, ...]:
            results = function(*inputs)
            tc.eval(*results)
            tc.synchronize()
            return results

        return run

    names = {**vars(tc), "permute": tc.permute_dims, "f32": tc.float32, "f16": tc.float16}
    return Library(f"{tc.__version__} on {tc.zeros(0).device.name}", names, tc.asarray, prepare)


def numpy_names(module: Any) -> dict[str, Any]:
    def softmax(x: Any, axis: int) -> Any:
        powers = module.exp(x - x.max(axis=axis, keepdims=True))
        return powers / powers.sum(axis=axis, keepdims=True)

    added = {"softmax": softmax, "permute": module.transpose, "f32": np.float32, "f16": np.float16}
    return {**vars(module), **added}


def numpy(gpu: bool) -> Library:
    def prepare(function: Function) -> Function:
        return lambda *inputs: tuple(np.asarray(x, order="C") for x in function(*inputs))

    return Library(np.__version__, numpy_names(np), np.asarray, prepare)


def jax(gpu: bool) -> Library:
    import jax

    def prepare(function: Function) -> Function:
        compiled = jax.jit(function)
        return lambda *inputs: jax.block_until_ready(compiled(*inputs))

    jax.config.update("jax_default_matmul_precision", "highest")
    names = {**numpy_names(jax.numpy), "softmax": jax.nn.softmax}
    return Library(f"{jax.__version__} on {jax.default_backend()}", names, jax.device_put, prepare)


def torch(gpu: bool, compiled: bool = False) -> Library:
    import torch

    def prepare(function: Function) -> Function:
        def contiguous(*inputs: Any) -> tuple[Any, ...]:
            return tuple(x.contiguous() for x in function(*inputs))

        def waited(*inputs: Any) -> tuple[Any, ...]:
            results = run(*inputs)
            torch.cuda.synchronize()
            return results

        torch.compiler.reset()
        run: Function = torch.compile(contiguous, dynamic=False) if compiled else contiguous
        return waited if gpu else run

    torch.set_float32_matmul_precision("highest")  # no TF32
    device = torch.cuda.get_device_name() if gpu else "the CPU"
    if compiled and not gpu:
        from torch._inductor.cpu_vec_isa import pick_vec_isa

        device += f", with vectors: {pick_vec_isa()}"
    names = {
        **vars(torch),
        "max": torch.amax,
        "min": torch.amin,
        "sort": lambda x, axis: torch.sort(x, axis).values,
        "argsort": lambda x, axis: torch.argsort(x, dim=axis, stable=True),
        "roll": lambda x, shift, axis: torch.roll(x, shift, axis),
        "var": lambda x, **where: torch.var(x, correction=0, **where),
        "astype": lambda x, dtype: x.to(dtype),
        "f32": torch.float32,
        "f16": torch.float16,
    }
    return Library(
        f"{torch.__version__} on {device}",
        names,
        lambda host: torch.tensor(host, device="cuda" if gpu else "cpu"),
        prepare,
        lambda x: x.cpu().numpy(),
    )


def tinygrad(gpu: bool) -> Library:
    from tinygrad import Device, Tensor, TinyJit, dtypes

    def prepare(function: Function) -> Function:
        def realized(*inputs: Any) -> tuple[Any, ...]:
            results = tuple(x.contiguous() for x in function(*inputs))
            Tensor.realize(*results)
            return results

        def run(*inputs: Any) -> tuple[Any, ...]:
            results: tuple[Any, ...] = compiled(*inputs)
            Device["CL"].synchronize()
            return results

        compiled = TinyJit(realized)
        return run

    Tensor.mT = property(lambda x: x.transpose(-2, -1))

    def reduction(name: str) -> Callable[..., Any]:
        return lambda x, axis=None, keepdims=False: getattr(x, name)(axis, keepdims)

    names = {
        **{name: getattr(Tensor, name) for name in dir(Tensor)},
        **{name: reduction(name) for name in ("sum", "mean", "max", "min", "argmax")},
        "sort": lambda x, axis: x.sort(axis)[0],
        "astype": Tensor.cast,
        "f32": dtypes.float32,
        "f16": dtypes.float16,
    }
    return Library(
        f"on {Device['CL'].device_name}",
        names,
        lambda host: Tensor(host, device="CL").realize(),
        prepare,
        Tensor.numpy,
    )


LIBRARIES: dict[str, Callable[[bool], Library]] = {
    "tensorcl": tensorcl,
    "unfused": lambda gpu: tensorcl(gpu, fused=False),
    "tinygrad": tinygrad,
    "numpy": numpy,
    "torch": torch,
    "torch.compile": lambda gpu: torch(gpu, compiled=True),
    "jax": jax,
}
