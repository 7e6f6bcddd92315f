"""The cluster scripts of docs/batch.md, on a real Slurm and a real GNU parallel."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

from manual import ROOT, handed_to

[WHOLE_ARRAY, ONE_TASK, PARALLEL] = handed_to(__file__)
WARPFX = Path(os.environ.get("WARPFX_BUILD", ROOT / "build")).resolve() / "warpfx"
DEADLINE_SECONDS = 60
DRY, WET, IR = "dry 'takes'", 'wet "$(touch run)" *', "a hall's; IR.wav"
NAMES = [f"take {i}.wav" for i in range(12)]


@pytest.fixture
def expected(tmp_path, monkeypatch):
    """Writes the inputs, and returns each one's convolution."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(1)
    ir, *takes = random.uniform(-0.1, 0.1, (1 + len(NAMES), 200)).astype(np.float32)
    Path(DRY).mkdir()
    soundfile.write(IR, ir, 48000, "FLOAT")
    for name, take in zip(NAMES, takes):
        soundfile.write(Path(DRY, name), take, 48000, "FLOAT")
    return {name: np.convolve(take.astype(float), ir) for name, take in zip(NAMES, takes)}


def with_arguments(script):
    """The manual's command, with $1 and $2 for its folders, and $3 for the IR of its chain."""
    for word, text in ("wet", '"$1"'), ("dry", '"$2"'), ("--preset hall", 'convolve "ir=$3"'):
        script = script.replace(f" {word}", f" {text}")
    return script


def check_outputs(expected):
    assert {path.name for path in Path(WET).iterdir()} == {*NAMES, ".warpfx-batch"}
    for name, want in expected.items():
        assert np.allclose(soundfile.read(Path(WET, name))[0], want, rtol=0, atol=1e-6)
    assert not Path("run").exists()


def wait_for(condition):
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


class Slurm:
    def __init__(self, folder, process):
        self.folder, self.process = folder, process

    def run(self, *words):
        return subprocess.check_output(
            ["nsenter", f"--net=/proc/{self.process.pid}/ns/net",
             f"--uts=/proc/{self.process.pid}/ns/uts", *words], text=True, timeout=DEADLINE_SECONDS,
            env=os.environ | {"SLURM_CONF": str(self.folder / "slurm.conf")})

    def ended(self, count):
        """Waits for this many tasks in all to end, and returns their states."""
        log = self.folder / "jobs.txt"
        wait_for(lambda: log.exists() and log.read_text().count("JobState=") >= count)
        return re.findall(r"JobState=(\w+)", log.read_text())


@pytest.fixture
def slurm():
    if os.getuid() != 0:
        pytest.skip("Slurm's daemons and their namespaces need root")
    # Not pytest's own folder, whose path is too long for a socket's.
    with tempfile.TemporaryDirectory(prefix="slurm-") as folder, subprocess.Popen(
            ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child", "bash",
             Path(__file__).with_name("slurm.sh"), folder],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"started\n"
        yield Slurm(Path(folder), process)


def test_a_slurm_array_with_one_task_killed_and_run_again(expected, slurm):
    # While the file `doom` is there, strace kills shard 2 amid the writing of its second file.
    Path("node").write_text(f"""#!/bin/sh
echo "GPU $CUDA_VISIBLE_DEVICES"
[ "$SLURM_ARRAY_TASK_ID" = 2 ] && [ -e doom ] &&
    exec strace -fo /dev/null --inject=ftruncate:signal=KILL:when=2 '{WARPFX}' "$@"
exec '{WARPFX}' "$@"
""")
    Path("node").chmod(0o755)

    Path("cluster").symlink_to(ROOT / "cluster")

    def submit(line):
        """The manual's eight shards become two, and its third the second."""
        line = with_arguments(line).replace("1-8", "1-2").replace(" 8 ", " 2 ").replace("=3", "=2")
        return slurm.run("env", "WARPFX=./node", "bash", "-c", f"{line} --jobs 1", "bash",
                         WET, DRY, IR).split()[-1]

    Path("doom").touch()
    first = submit(WHOLE_ARRAY)
    assert sorted(slurm.ended(2)) == ["COMPLETED", "FAILED"]
    logs = [Path(f"warpfx-{first}-{task}.log").read_text() for task in (1, 2)]
    assert all(re.match(r"GPU [01]\n", log) for log in logs)
    missing = len(NAMES) - len(list(Path(WET).glob("*.wav")))
    assert missing > 0

    Path("doom").unlink()
    second = submit(ONE_TASK)
    assert slurm.ended(3)[-1] == "COMPLETED"
    assert f"{missing} rendered, 1 up to date" in Path(f"warpfx-{second}-2.log").read_text()
    check_outputs(expected)


def test_the_gnu_parallel_script_of_the_manual(expected):
    script = with_arguments(PARALLEL)

    def run():
        return subprocess.run(["bash", "-c", script, "bash", WET, DRY, IR], env=os.environ | {
            "PATH": f"{WARPFX.parent}:{os.environ['PATH']}", "HOME": os.getcwd()}).returncode

    good = shutil.move(Path(DRY, NAMES[0]), "good.wav")
    Path(DRY, NAMES[0]).write_text("not sound")
    assert run() == 1  # the number of shards that failed
    shutil.move(good, Path(DRY, NAMES[0]))
    assert run() == 0
    assert len(Path("shards.log").read_text().splitlines()) == 1 + 8 + 1
    check_outputs(expected)
