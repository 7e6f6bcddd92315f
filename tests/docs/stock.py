"""What the manual takes its reader to have, under the names that it uses. Sounds last 0.1 s."""

import shutil
from pathlib import Path

import numpy as np
import soundfile

import amp_models
import sound
from manual import ROOT

FRAMES = sound.RATE // 10
SOUNDS_BY_CHANNELS = {
    1: "voice dry/0001 dry/0002 rooms/17 cab church left right hall-left hall-right ll lr rl rr "
       "low episodes/1",
    2: "in aux ours theirs hall high",
    6: "film surround",
    14: "hesuvi",
}
TEXTS = {
    "hall.yaml": "chain: [{effect: convolve, ir: hall.wav}]\n",
    "plate.yaml": "chain: [{effect: plate, modes: 500}]\n",
    "config.txt": "Copy: L=L+0.2*R R=R+0.2*L\nPreamp: -3 dB\nConvolution: cab.wav\n",
    "umik.txt": '"Sens Factor =-1.2dB, SERNO: 7000000"\n10.054\t-3.1\n1000\t0\n20016.816\t1.4\n',
    "left.txt": "0.5\n0.25\n",
    "right.txt": "0.25\n0.5\n",
    "HD 650 ParametricEQ.txt": "Preamp: -3 dB\nFilter 1: ON PK Fc 200 Hz Gain 3 dB Q 1\n",
}
# Listing all that a machine has can take seconds.
LV2_BUNDLES = ["DragonflyPlateReverb.lv2", "mda.lv2", "zeroconvo.lv2"]


def own_files():
    for channels, names in SOUNDS_BY_CHANNELS.items():
        for seed, name in enumerate(names.split()):
            Path(name).parent.mkdir(exist_ok=True)
            sound.write(f"{name}.wav", sound.noise(FRAMES, channels, seed, FRAMES**-0.5))
    for name, text in TEXTS.items():
        Path(name).write_text(text)
    amp_models.write("plexi.nam", amp_models.make("tiny"))
    np.float32([0.5, 0.25]).tofile("filter.raw")
    # It is only played live, and must not end before it is interrupted.
    soundfile.write("take.wav", np.zeros(60 * 8000, np.int16), 8000)
    Path("my-head.sofa").symlink_to("/usr/share/libmysofa/default.sofa")
    # ffmpeg goes by the content.
    shutil.copy("voice.wav", "talk.m4a")
    Path(".lv2").mkdir()
    for bundle in LV2_BUNDLES:
        Path(".lv2", bundle).symlink_to(f"/usr/lib/lv2/{bundle}")


def pretend(program, script, folder="bin"):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, program).write_text(f"#!/bin/bash\n{script}\n")
    Path(folder, program).chmod(0o755)


def fresh_clone(warpfx):
    """No sounds. ./dev and its scripts are real, and their project takes the programs as built."""
    shutil.copy(ROOT / "dev", ".")
    shutil.copytree(ROOT / "scripts", "scripts")
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(built NONE)
        add_custom_command(OUTPUT copied COMMAND cp "{warpfx.build}/warpfx" .)
        add_custom_target(warpfx DEPENDS copied)
        add_custom_target(wfx_installed)
        add_custom_target(wfx_cuda_standin ln -s "{warpfx.build}/tests/cuda_driver" standin)
        add_custom_target(peaks COMMAND ln -sf "{warpfx.build}/tests" .)""")


def clone_with_tests(warpfx):
    fresh_clone(warpfx)
    for name in "tests", "pytest.ini":
        Path(name).symlink_to(ROOT / name)
    Path("build").mkdir()
    Path("build/test-release").symlink_to(warpfx.build)


def built_clone(warpfx):
    Path("build").mkdir()
    Path("build/release").symlink_to(warpfx.build)
    shutil.copytree(ROOT / "examples", "examples")


def plugin_project():
    own_files()
    shutil.copytree(ROOT / "examples/plugin", ".", dirs_exist_ok=True)


def shorten_demo():
    for path in Path("build/demo").rglob("*.wav"):
        sound.write(path, sound.read(path)[FRAMES:2 * FRAMES])
