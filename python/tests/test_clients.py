"""Libraries that were written for any array API namespace."""

import os
import re
from pathlib import Path

os.environ["SCIPY_ARRAY_API"] = "1"  # SciPy reads it on import

import numpy as np
import pytest
import tensorcl
from einops import array_api as einops
from scipy import integrate, special, stats

HOST = np.random.default_rng(0).normal(size=(4, 6, 10)).astype(np.float32)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: einops.rearrange(x, "b (h p) w -> b h (w p)", p=2),
        lambda x: einops.rearrange([x, x * 2], "n b h w -> b (n h) w"),
        lambda x: einops.reduce(x, "b (h 2) (w 2) -> b h w", "max"),
        lambda x: einops.reduce(x, "b h w -> w b", "mean"),
        lambda x: einops.repeat(x, "b h w -> b (h 2) w c", c=3),
        lambda x: einops.unpack(*einops.pack([x, x[:, 0, :]], "b * w"), "b * w")[1],
        lambda x: special.softmax(x, axis=-1),
        lambda x: special.log_softmax(x, axis=0),
        lambda x: special.logsumexp(x, axis=1),
        lambda x: stats.zscore(x, axis=2),
        lambda x: stats.skew(x, axis=1),
        lambda x: stats.sem(x, axis=2),
        lambda x: integrate.trapezoid(x, axis=1),
    ],
)
def test_client(call):
    result = call(tensorcl.asarray(HOST))
    assert isinstance(result, tensorcl.Array)
    np.testing.assert_allclose(np.asarray(result), call(HOST), rtol=1e-4, atol=1e-5)


def test_the_code_in_the_docs():
    root = Path(os.environ.get("TENSORCL_SOURCE", Path(__file__).parents[2]))
    pages = (root / "README.md").read_text() + (root / "docs/python.md").read_text()
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", pages, flags=re.DOTALL)), names)  # noqa: S102
    assert names["slope"].shape == (3, 3)
