"""What is no plugin, or a badly made one, is refused in words that its author can act on."""

import signal
import subprocess
from pathlib import Path

import pytest

import sound


@pytest.mark.parametrize("fault, mention", [
    ("newer", "needs version 4 of the effect ABI, and this warpfx has version 3; update"),
    ("no descriptor", "define it with WFX_EXPORT_PLUGIN()"),
    ("bad name", "it has no valid name"),
    ("no summary", "no summary"),
    ("no close", "lacks open() or close()"),
    ("no reference", "no reference path"),
    ("only reference", "add a cpu or a gpu path"),
    ("no stop", "its reference path lacks start(), process() or stop()"),
    ("no gpu reset", "its gpu path has no reset()"),
    ("no cpu reset", "its cpu path has no reset()"),
    ("bad wet", "the default of wet is wrong"),
    ("no params", "its param_count is 2"),
    ("no key", "params[1] has no valid name"),
    ("host key", "Wet is one of the host's own keys"),
    ("selector", "file is one of the host's own keys"),
    ("twice", "spare twice"),
    ("no help", "gain has no help"),
    ("table", "gain is a table"),
    ("bad unit", "gain has no known unit"),
    ("no range", "gain has no range"),
    ("no words", "gain is a choice with no words"),
    ("no glide", "gain glides, but the paths have no glide()"),
    ("one glide", "only one of its reference and gpu paths has glide()"),
    ("gliding name", "only a number, a choice or a switch"),
    ("short paths", "its wfx_plugin_entry is malformed"),
    ("split gpu", "split() but no cpu path"),
    ("bad program", "its program"),
    ("bad self-test", "self_tests[1] is incomplete"),
    ("bad default", "the default of gain is wrong: gain takes -1 to 1, not '2'"),
])
def test_a_wrong_declaration(warpfx, fault, mention):
    warpfx.env["PROBE_FAULT"] = fault
    warpfx.refuses("check plugin file=probe.so", "probe.so: ", mention)


@pytest.mark.parametrize("fault, mention", [
    ("no outputs", "no outputs"),
    ("makes 3.1", "a layout that does not fit its outputs"),
    ("endless", "a tail of more than a day"),
    ("odd block", "blocks of 48 frames; make that a power of two"),
    ("misspelt", "probe.cl has no C build of a kernel ecko"),
    ("too few", "kernel echo takes 9 arguments, and was given 8"),
    ("wrong type", "argument 9 of kernel echo is of the wrong type; make it with wfx_arg_f32()"),
])
def test_a_mistake_that_shows_only_at_work(warpfx, fault, mention):
    warpfx.env["PROBE_FAULT"] = fault
    sound.write("in.wav", sound.noise(100))
    warpfx.refuses("render in.wav out.wav plugin file=probe.so --backend cpu", mention)


def test_a_crash_in_the_process_leaves_the_output_as_it_was(warpfx):
    warpfx.env["PROBE_FAULT"] = "aborts"
    sound.write("in.wav", sound.noise(100))
    Path("out.wav").write_text("an earlier take")
    warpfx.run("render in.wav out.wav plugin file=probe.so --backend cpu", status=-signal.SIGABRT)
    assert Path("out.wav").read_text() == "an earlier take"


@pytest.mark.parametrize("symbol, mention", [
    ("ladspa_descriptor", "is a LADSPA plugin; use ladspa file="),
    ("clap_entry", "is a CLAP plugin; use clap file="),
    ("lv2_descriptor", "is an LV2 plugin; use lv2 uri="),
    ("other", "has no wfx_plugin_entry"),
])
def test_a_library_of_another_kind(warpfx, symbol, mention):
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", "other.so"], check=True,
                   input=f"int {symbol} = 1;", text=True)
    warpfx.refuses("check plugin file=other.so", "other.so: ", mention)


def test_what_is_no_library(warpfx):
    Path("echo.c").write_text("/* The source, named by mistake. */\n" * 4)
    Path("echo.lv2").mkdir()
    warpfx.refuses("check plugin file=echo.c", "echo.c: cannot be loaded as a shared object")
    warpfx.refuses("check plugin file=./echo.lv2", "echo.lv2: is not a file")
    warpfx.refuses("check plugin file=absent.so", "absent.so")
