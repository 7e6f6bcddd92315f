"""Threads, signals, pickles and worker processes."""

import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile

import warpfx
from clips import assert_same, convolved, noise, room


class Interrupted(Exception):
    pass


def test_ctrl_c_ends_a_call_before_its_batch_is_done():
    def interrupt(*_):
        raise Interrupted

    chain, x = warpfx.Chain("plate modes=5000"), np.broadcast_to(noise(4800), (20000, 1, 4800))
    chain(x[0], 48000, tail="none")
    before = signal.signal(signal.SIGINT, interrupt)
    try:
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        with pytest.raises(Interrupted) as raised:
            chain(x, 48000, tail="none")
    finally:
        signal.signal(signal.SIGINT, before)
    [call] = [entry for entry in raised.traceback if entry.name == "__call__"]
    assert not call.locals["done"]
    assert chain(x[0], 48000, tail="none").any()


def test_the_gil_is_released():
    """The call cannot end until another thread has written its IR to a pipe."""
    soundfile.write("ir.wav", room(100), 8000, "FLOAT")
    os.mkfifo("pipe.wav")
    with ThreadPoolExecutor() as pool:
        result = pool.submit(warpfx.convolve, noise(500), "pipe.wav", 8000)
        Path("pipe.wav").write_bytes(Path("ir.wav").read_bytes())
        assert_same(result.result(), convolved(noise(500), room(100)))


def test_threads_share_one_chain():
    chain, x, irs = warpfx.Chain("convolve"), noise(3, 1, 2000), room(40, 3, 1, 200)
    with ThreadPoolExecutor(4) as pool:
        got = list(pool.map(lambda ir: chain(x, 8000, set={"convolve.ir": ir}), irs))
    assert_same(np.array(got), convolved(x, irs))


def test_a_chain_that_has_run_pickles_and_a_stream_says_why_not():
    chain = warpfx.Chain.preset("echo", set={"send.wet": -3}, threads=1)
    want = chain(noise(500), 8000)
    assert np.array_equal(pickle.loads(pickle.dumps(chain))(noise(500), 8000), want)
    assert np.array_equal(pickle.loads(pickle.dumps(want)), want)
    with pytest.raises(TypeError, match="pickle its Chain"):
        pickle.dumps(chain.stream(8000))


def test_a_forked_child_goes_on_with_the_chain_and_refuses_the_stream():
    chain, x = warpfx.Chain("convolve", set={"convolve.ir": room(9000)}), noise(4, 1, 20000)
    want, stream = chain(x, 8000), chain.stream(8000)

    def in_child():
        assert np.array_equal(chain(x, 8000), want)
        assert_same(chain.stream(8000)(x[0]), want[0, :, :20000])
        with pytest.raises(RuntimeError, match="before a fork"):
            stream(x[0])

    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


DATA_SET = """
import os, sys
import numpy as np, torch, warpfx
from clips import assert_same, convolved, noise, room

def our_threads():
    names = [open(f"/proc/self/task/{task}/comm").read() for task in os.listdir("/proc/self/task")]
    return names.count("warpfx-worker\\n")

class Rooms(torch.utils.data.Dataset):
    def __init__(self):
        self.chain, self.clips = warpfx.Chain("convolve"), torch.from_numpy(noise(8, 2, 1, 20000))

    def __len__(self):
        return len(self.clips)

    def __getitem__(self, index):
        irs = torch.from_numpy(room(2, 1, 4000, seed=index))
        got = self.chain(self.clips[index], 16000, set={"convolve.ir": irs})
        assert isinstance(got, torch.Tensor)
        return got, our_threads()

if __name__ == "__main__":
    rooms = Rooms()
    first, _ = rooms[0]
    loader = torch.utils.data.DataLoader(rooms, 2, num_workers=2, timeout=120,
                                         multiprocessing_context=sys.argv[1])
    got, threads = map(torch.cat, zip(*loader))
    irs = np.array([room(2, 1, 4000, seed=index) for index in range(8)])
    assert_same(got.numpy(), convolved(rooms.clips, irs))
    assert torch.equal(got[0], first) and not threads.any()
"""


@pytest.mark.extended
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_the_workers_of_a_data_loader_each_use_one_thread(method):
    Path("train.py").write_text(DATA_SET)
    subprocess.run([sys.executable, "train.py", method], check=True, timeout=300)


@pytest.mark.extended
def test_tensors_of_pytorch_come_back_as_tensors():
    import torch

    x, levels = torch.from_numpy(noise(3, 500, 2)).transpose(1, 2), torch.tensor([0, -20, 20.0])
    for dtype in torch.float32, torch.float64, torch.bfloat16:
        got = warpfx.Chain("gain")(x.to(dtype), 8000, set={"gain.level": levels})
        assert got.dtype == torch.float32
        assert torch.allclose(got, x.to(dtype).float() * 10**(levels[:, None, None] / 20))
    with pytest.raises(TypeError, match="holds int16"):
        warpfx.Chain("gain")(x.short(), 8000)
    with pytest.raises(RuntimeError, match="detach"):
        warpfx.Chain("gain")(x.requires_grad_(), 8000)


@pytest.mark.extended
def test_the_manuals_examples_run():
    Path("speech").mkdir()
    for index in range(5):
        soundfile.write(f"speech/{index}.wav", noise(8000 + 20000 * index, seed=index), 16000)
    docs = Path(__file__).parents[2] / "docs"
    page = (docs / "python.md").read_text() + (docs / "recipes/training-set.md").read_text()
    soundfile.write("hall.wav", room(1000), 48000)
    blocks = re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    Path("manual.py").write_text("\n".join(blocks))
    printed = subprocess.check_output([sys.executable, "-W", "error::UserWarning:__main__",
                                       "manual.py"], text=True, timeout=300)
    assert "torch.Size([5, 1, 64000])" in printed
