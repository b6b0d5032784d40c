import json

import numpy as np
import pytest
import tensorcl as tc


@pytest.fixture
def devices():
    default = tc.asarray(0).device
    return tc.partition(default, 2) if default.type == "cpu" else [default, default]


def test_a_sharded_job(devices):
    x = np.arange(40, dtype="f4").reshape(4, 10)
    pieces = tc.shard(tc.asarray(x), devices, axis=1, weights=[7, 3])
    assert [(p.shape, p.device) for p in pieces] == [((4, 7), devices[0]), ((4, 3), devices[1])]
    scales = tc.replicate(tc.asarray(2.0), devices)
    scaled = [piece * scale for piece, scale in zip(pieces, scales, strict=True)]
    assert np.array_equal(tc.unshard(scaled, axis=1), 2 * x)
    totals = tc.all_reduce([tc.sum(piece) for piece in scaled])
    assert [(float(t), t.device) for t in totals] == [(1560, device) for device in devices]


def test_mistakes(devices):
    with pytest.raises(ValueError, match="1 weights for 2 devices"):
        tc.shard(tc.ones(4), devices, weights=[1])
    with pytest.raises(ValueError, match="tensor 1 is"):
        tc.all_reduce([tc.ones(4), tc.ones(3)])
    with pytest.raises(ValueError, match="count of 999"):
        tc.partition(None, 999)


def test_memory():
    tc.set_memory_cap(1)
    try:
        with pytest.raises(MemoryError, match="cap"):
            tc.eval(tc.ones(1000))
    finally:
        tc.set_memory_cap(None)
    tc.eval(tc.ones(1000))
    assert tc.stats()["pooled_bytes"] > 0
    tc.trim()
    assert tc.stats()["pooled_bytes"] == 0


def test_a_profile_has_a_track_for_each_device(devices, tmp_path):
    with tc.profile(tmp_path / "trace.json") as taken:
        pieces = tc.shard(tc.asarray(np.ones((40, 20), "f4")), devices)
        tc.eval(*tc.all_reduce([piece @ piece for piece in pieces]))
    events = json.loads((tmp_path / "trace.json").read_text())
    products = [
        event for event in events if event["name"].startswith("matmul") and event["cat"] == "kernel"
    ]
    assert len({event["tid"] for event in products}) == len(set(devices))
    assert all(event["ts"] > 0 and event["args"]["flops"] == 2 * 20**3 for event in products)
    assert "matmul" in taken.table
    assert "uploading" in taken.table
