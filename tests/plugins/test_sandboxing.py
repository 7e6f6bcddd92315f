"""The program runs each hosted plugin in a child process."""

import os
import signal as signals
import time
from pathlib import Path

import numpy as np
import pytest

import sound
from processes import children_of, is_running

FAULTY, DELAY = (f"ladspa file=fixtures label={label}" for label in ["faulty", "delay"])


@pytest.mark.parametrize("words", ["", "--backend reference --block 441"])
def test_the_sound_is_the_same_to_the_bit_in_and_out_of_the_process(host, words):
    signal = sound.noise(70000, 2) / 8
    chain = f"--tail none {words} --automate ladspa.feedback=0s:0,1s:0.9 {DELAY} frames=700"
    sandboxed = host.render(signal, chain)
    assert sandboxed.any()
    assert np.array_equal(sandboxed, host.render(signal, f"{chain} host.sandbox=off"))


def start_hung(host, words="", fault=6):
    sound.write("in.wav", sound.impulse(200000, 199999))
    process = host.start(f"render in.wav out.wav --quiet {FAULTY} fault={fault} {words}")
    assert process.stderr.readline() == b"hanging\n"
    return process


@pytest.mark.parametrize("words, mappers", [("", [False, True]), ("host.sandbox=off", [True])])
def test_only_the_process_that_runs_the_plugin_has_loaded_it(host, words, mappers):
    process = start_hung(host, words)
    found = ["fixtures.so" in Path(f"/proc/{each}/maps").read_text()
             for each in [process.pid, *children_of(process.pid)]]
    process.kill()
    host.finish(process, status=-signals.SIGKILL)
    assert found == mappers


@pytest.mark.parametrize("stopped", [False, True], ids=["hung", "stopped"])
def test_a_child_ends_with_a_host_that_is_killed(host, stopped):
    process = start_hung(host)
    [child] = children_of(process.pid)
    if stopped:
        os.kill(child, signals.SIGSTOP)
    process.kill()
    host.finish(process, status=-signals.SIGKILL)
    deadline = time.monotonic() + 60
    while is_running(child):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.extended
def test_a_block_that_takes_ten_seconds_is_a_hang(host):
    """The second plugin first clears the shared memory, which then says that it is idle."""
    Path("out.wav").write_text("an earlier take")
    for process in [start_hung(host, fault=6), start_hung(host, fault=10)]:
        host.finish(process, status=1)
        host.said("the plugin 'Test faulty' hung for 10 s")
    assert Path("out.wav").read_text() == "an earlier take"


def test_a_plugin_in_the_process_can_neither_spoil_the_json_nor_pass_for_success(host):
    sound.write("in.wav", sound.impulse(100))
    chain = f"--tail none {FAULTY} host.sandbox=off"
    host.refuses(f"render in.wav out.wav {chain} fault=3", "a plugin ended the program")
    assert host.json(f"render in.wav out.wav {chain} fault=4")["frames"] == 100
    host.said("buffered chatter", "raw chatter")
