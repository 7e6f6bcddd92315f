"""The man page and bash completion keep up with the program."""

import gzip
import json
import re
from pathlib import Path

import pytest

from commands import run

COMPLETE = r"""
    source "$1/share/bash-completion/completions/warpfx"
    COMP_LINE="warpfx $2" COMP_POINT=$((7 + ${#2}))
    _warpfx "$1/bin/warpfx"
    printf '%s\n' "${COMPREPLY[@]}"
"""


def complete(built, line):
    return set(run("bash", "-c", COMPLETE, "-", built.prefix, line).splitlines()) - {""}


def ask(built, *words):
    return run(built.prefix / "bin/warpfx", *words)


def names(built, topic):
    return {row["name"] for row in json.loads(ask(built, "list", topic, "--json"))[topic]}


def options_by_command(built):
    commands = ask(built, "--help").split("Commands:\n")[1].split("\n\n")[0]
    return {command: set(re.findall(r"^  (--[\w-]+)", ask(built, command, "--help"), re.M))
            for command in re.findall(r"^  (\w+)", commands, re.M)}


def test_the_manual_has_every_command_option_effect_and_preset(built):
    page = gzip.decompress((built.prefix / "share/man/man1/warpfx.1.gz").read_bytes()).decode()
    sections = dict(re.findall(r"^\.S[HS] (.*)\n((?:(?!\.S[HS] ).*\n)*)", page, re.M))
    terms = {name: set(re.findall(r"^\.TP\n(?:\\fB|\.B )([\w-]+)", text.replace("\\-", "-"), re.M))
             for name, text in sections.items()}
    commands = options_by_command(built)
    assert "--tail" in commands["render"]
    for command, options in commands.items():
        assert terms[command] == options
    assert names(built, "effects") <= terms.keys()
    assert terms["eq"] >= {"type", "freq"} and terms["EFFECTS"] >= {"wet", "id"}
    assert terms["PRESETS"] == names(built, "presets")


def test_commands_options_effects_and_presets_complete(built):
    commands = options_by_command(built)
    assert complete(built, "") == {*commands, "--help", "--version"}
    for command, options in commands.items():
        assert complete(built, f"{command} --") == options
    assert complete(built, "check ") >= names(built, "effects")
    assert complete(built, "live --preset ") == names(built, "presets")


@pytest.mark.parametrize("line, offers", [
    ("render h", {"hall one.wav"}),
    ("render --format float a\\ b.wav h", {"hall one.wav"}),
    ("render a.wav --force b.wav con", {"convolve"}),
    ("render --tail ", {"full", "none"}),
    ("--quiet render --format=pcm", {"pcm16", "pcm24", "pcm32"}),
    ("render --threads ", set()),
    ("live --play h", {"hall one.wav"}),
    ("live --preset ha", {"hall", "hall one.wav"}),
    ("check eq type=allp", {"allpass"}),  # on a later line of info's table
    ("check gain eq gain=3 fr", {"freq="}),
    ("check eq type=low", {"lowpass", "lowshelf"}),
    ("check convolve ir=h", {"hall one.wav"}),
    ("check group by", {"bypass="}),
    ("check lad", {"ladspa"}),
    ("check ladspa file=h", {"hall one.wav"}),
    ("list pre", {"presets"}),
    ("list presets ", set()),
    ("info ec", {"echo"}),
])
def test_words_complete_by_their_place(built, line, offers):
    Path("hall one.wav").touch()
    assert complete(built, line) == offers


def test_a_presets_name_is_never_run(built):
    Path("warpfx/presets").mkdir(parents=True)
    Path("warpfx/presets/$(touch ran).yaml").write_text("version: 1\nchain: []\n")
    assert "$(touch ran)" in complete(built, "live --preset ")
    assert not Path("ran").exists()
