"""batch, run again: what it skips, and what is left after it is killed or cannot write."""

import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

import sound
from batches import RECORDS, batch, outputs, records, rendered, write, write_many
from program import WITH_OWN_MOUNTS

JOB = "--out-dir out in --preset chain.yaml"
CHAIN = """version: 1
chain:
  - effect: group
    chain:
      - effect: convolve
        paths: [{input: 1, output: 1, file: ir.wav}, {input: 2, output: 2, file: ir.wav}]
  - {effect: eq, file: eq.txt, wet: -1dB}
"""


@pytest.fixture(autouse=True)
def job(warpfx):
    write_many(3)
    write("ir.wav", sound.noise(300, peak=0.01))
    Path("chain.yaml").write_text(CHAIN)
    Path("eq.txt").write_text("Preamp: -1 dB\n")


def edit_unseen(path, old=None, new=None):
    """Changes a text, or else the last sample, and keeps the size and the time."""
    before, data = os.stat(path), Path(path).read_bytes()
    Path(path).write_bytes(data.replace(old, new) if old else data[:-4] + bytes(4))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("change, redone", [
    pytest.param(lambda: Path("in/1.wav").touch(), 0, id="input touched"),
    pytest.param(lambda: Path("chain.yaml").write_text(f"# Note\n{CHAIN}"), 0, id="comment"),
    pytest.param(lambda: edit_unseen("in/1.wav"), 1, id="input"),
    pytest.param(lambda: Path("out/1.wav").unlink(), 1, id="output gone"),
    pytest.param(lambda: edit_unseen("ir.wav"), 3, id="IR"),
    pytest.param(lambda: edit_unseen("eq.txt", b"-1", b"-2"), 3, id="EQ file"),
    pytest.param(lambda: edit_unseen("chain.yaml", b"-1", b"-2"), 3, id="preset"),
])
def test_only_what_has_changed_is_redone(warpfx, change, redone):
    batch(warpfx, JOB)
    change()
    result = batch(warpfx, JOB)
    assert (result["rendered"], result["skipped"]) == (redone, 3 - redone)
    batch(warpfx, f"{JOB} --out-dir fresh")
    assert outputs() == outputs("fresh") and len(records()) == 3


@pytest.mark.parametrize("change", [
    pytest.param(lambda: edit_unseen("out/1.wav"), id="output edited"),
    pytest.param(lambda: records()[0].unlink(), id="no record"),
    pytest.param(lambda: os.truncate(records()[0], 100), id="torn record"),
    pytest.param(lambda: edit_unseen(records()[0], b"batch 1", b"batch 2"), id="later format"),
])
def test_only_replace_replaces_what_is_not_known_to_be_its_own(warpfx, change):
    batch(warpfx, JOB)
    whole = outputs()
    change()
    before = outputs()
    for option in "", "--force":
        assert batch(warpfx, f"{JOB} {option}", status=1)["failed"] == 1 and outputs() == before
        warpfx.said("has changed since", "--replace")
        assert warpfx.result["failures"][0]["error"].endswith("--out-dir, or add --replace")
    assert batch(warpfx, f"{JOB} --replace")["rendered"] == 1 and outputs() == whole


def test_swapped_folders_leave_the_originals_alone(warpfx):
    originals = outputs("in")
    batch(warpfx, JOB)
    assert batch(warpfx, "--out-dir in out --preset chain.yaml", status=1)["failed"] == 3
    assert outputs("in") == originals


def test_a_record_of_an_earlier_version_still_owns_its_output(warpfx):
    batch(warpfx, JOB)
    for record in records():
        record.write_text(re.sub("chain .*", "chain " + 32 * "0", record.read_text()))
    assert batch(warpfx, JOB)["rendered"] == 3


def test_a_folder_of_version_0_1_is_its_own(warpfx):
    """This output and this record were written by that release."""
    record = Path("out", RECORDS, "1/1fba667ca8f0f926afdb0f5b3440474e")
    record.parent.mkdir(parents=True)
    Path("out/0.wav").write_bytes(bytes.fromhex(
        "524946462800000057415645666d7420100000000100010080bb0000007701000200100064617461"
        "040000000508f6ef"))
    assert batch(warpfx, "--out-dir out in/0.wav gain", status=1)["failed"] == 1

    record.write_text("warpfx-batch 1\n"
                      "chain e56d0b6d79dca04e0b6d174ed2b70d4b\n"
                      "input d2afd01b1a97c9baa8b322187197ce3e\n"
                      "output 3aab2ccc71ab86c112a20c69718e73e6\n")
    assert batch(warpfx, "--out-dir out in/0.wav gain")["rendered"] == 1
    assert outputs() == {"0.wav": rendered(warpfx, "in/0.wav", "gain")} and records() == [record]


def test_a_kill_between_record_and_rename_leaves_the_old_output_its_own(warpfx):
    batch(warpfx, JOB)
    earlier, line = outputs(), f"{JOB} --set eq.wet=-2dB --jobs 1 --threads 1"
    warpfx.run(f"batch {line}", -signal.SIGKILL, wrapper=[
        "strace", "-fo", os.devnull, "--inject=?rename,?renameat,?renameat2:signal=KILL:when=2"])
    assert outputs().items() >= earlier.items()
    assert sum("replaces" in record.read_text() for record in records()) == 1
    assert batch(warpfx, line)["rendered"] == 3


def test_every_option_that_shapes_the_sound_counts(warpfx):
    line = JOB
    batch(warpfx, line)
    assert batch(warpfx, f"{line} --jobs 1 --threads 3 --quiet")["skipped"] == 3
    for option in ["--format pcm16", "--dither tpdf", "--rate 44100", "--tail none", "--tail 1ms",
                   "--block 64", "--backend reference", "--set eq.on=1", "--overs clip",
                   "--bitrate 96k", "--force"]:
        line += f" {option}"
        assert batch(warpfx, line)["rendered"] == 3, option


def test_the_record_is_as_documented_and_moves_with_its_folder(warpfx):
    batch(warpfx, "--out-dir out in/0.wav gain")
    # xxh128sum of "0.wav".
    assert records() == [Path("out", RECORDS, "1/1fba667ca8f0f926afdb0f5b3440474e")]
    assert re.fullmatch("warpfx-batch 1\nchain [0-9a-f]{32}\ninput [0-9a-f]{32}\n"
                        "output [0-9a-f]{32}\n", records()[0].read_text())
    shutil.copytree("out", "copy")
    assert batch(warpfx, "--out-dir copy in/0.wav gain")["skipped"] == 1


def start_and_await_an_output(warpfx):
    """The first file is short. The second has a long tail at a high rate, so it is under way."""
    Path("list.jsonl").write_text(
        '{"in": "in/0.wav", "set": {"reverb.bypass": "on"}}\n{"in": "in/1.wav"}\n')
    process = warpfx.start("batch --out-dir out --manifest list.jsonl reverb decay=30s --jobs 1 "
                           "--rate 768000 --backend reference --replace",
                           wrapper=["env", "--default-signal"])
    while not Path("out/in/0.wav").exists():
        assert process.poll() is None
        time.sleep(0.002)
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_only_whole_files_and_earlier_ones_intact(warpfx, number):
    write("out/in/1.wav", [0.25])
    earlier = outputs()["in/1.wav"]
    process = start_and_await_an_output(warpfx)
    process.send_signal(number)
    warpfx.finish(process, -number)
    assert outputs().keys() == {"in/0.wav", "in/1.wav"} and outputs()["in/1.wav"] == earlier
    assert len(sound.read("out/in/0.wav")) == 500 * 16


def test_kill_9_at_any_step_is_made_good(warpfx):
    """strace kills it at each kind of call that changes the output folder."""
    batch(warpfx, f"{JOB} --out-dir whole")
    whole = outputs("whole")
    for call in "mkdir,mkdirat", "pwritev", "linkat", "ftruncate":
        shutil.rmtree("out", ignore_errors=True)
        calls = ",".join(f"?{name}" for name in call.split(","))
        warpfx.run(f"batch {JOB} --jobs 1 --threads 1 --quiet", -signal.SIGKILL, wrapper=[
            "strace", "-fo", os.devnull, f"--inject={calls}:signal=KILL:when=2"])
        for name in outputs():
            if name.startswith("."):
                os.utime(f"out/{name}", (0, 0))
            else:
                assert outputs()[name] == whole[name], call
        assert batch(warpfx, JOB)["rendered"] > 0
        assert outputs() == whole and len(records()) == 3, call


def test_the_unfinished_file_of_another_shard_is_left_alone(warpfx):
    Path("out").mkdir()
    Path("out/.warpfx-0123456789abcdef").touch()
    batch(warpfx, JOB)
    assert ".warpfx-0123456789abcdef" in outputs()


def test_a_full_disk_damages_nothing(warpfx):
    """The disk is a small tmpfs in a mount namespace, where an earlier run's files are put."""
    batch(warpfx, JOB)
    earlier = outputs()
    write("in/1.wav", sound.noise(50000, 2))
    Path("disk").mkdir()
    script = ('mount -t tmpfs -o size=64k none disk && cp -r out/. disk && '
              '{ "$@"; status=$?; cp -r disk after; exit $status; }')
    result = batch(warpfx, f"{JOB} --out-dir disk --force --jobs 1", status=1,
                   wrapper=[*WITH_OWN_MOUNTS, script, "sh"])
    warpfx.said("disk/1.wav: cannot write: No space left", "free some space")
    assert (result["failed"], result["rendered"]) == (1, 2) and outputs("after") == earlier


# Without this capability, permissions bind root too.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.getuid() == 0)


def test_a_read_only_folder_is_one_clear_error(warpfx):
    Path("out").mkdir(0o555)
    warpfx.refuses(f"batch {JOB}", "out/", "Permission denied", wrapper=UNPRIVILEGED)


def test_forbidden_folders_fail_only_their_files(warpfx):
    write("in/locked/a.wav", sound.noise(5, 2))
    Path("in/secret").mkdir(0o000)
    Path("out/locked").mkdir(0o555, parents=True)
    result = batch(warpfx, JOB, status=1, wrapper=UNPRIVILEGED)
    Path("in/secret").chmod(0o755)
    assert result["rendered"] == 3
    assert [failure["in"] for failure in result["failures"]] == ["in/locked/a.wav", "in/secret"]
    assert warpfx.messages.count("Permission denied") == 2
