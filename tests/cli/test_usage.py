"""A mistake on the command line gets one message that leads to the cure, and exit status 2."""

import pytest

import sound

CHAIN_MISTAKES = [
    ("convolv ir=ir.wav", ["'convolv'", "did you mean 'convolve'"]),
    ("flanger", ["'flanger'", "convolve", "gain"]),
    ("gain levl=-3dB", ["'levl'", "did you mean 'level'"]),
    ("convolve ir=ir.wav normalise=peak", ["did you mean 'normalize'"]),
    ("convolve ir=ir.wav normalize=enrgy", ["'enrgy'", "did you mean 'energy'"]),
    ("convolve", ["ir", "required"]),
    ("convolve ir.wav", ["ir=FILE"]),
    ("level=-3dB", ["'level=-3dB'", "effect"]),
    ("gain -3dB", ["level=-3dB"]),
    ("gain level=", ["level", "no value"]),
    ("gain level=3ms", ["level", "'3ms'", "dB"]),
    ("gain level=500dB", ["level", "'500dB'", " to "]),
    ("gain level=nan", ["level", "'nan'"]),
    ("gain level=-4,7dB", ["'-4,7dB'", "point"]),
    ("gain level=1dB level=2dB", ["level", "twice"]),
    ("gain wet=0.5", ["wet", "unit"]),
    ("gain on=0", ["on", "from 1"]),
    ("gain id=a gain id=a", ["'a'", "twice"]),
    ("group gain", ["'end'"]),
    ("gain end", ["'group'"]),
    ("gain --set gian.level=1dB", ["'gian'", "did you mean 'gain'"]),
    ("gain --set level=1dB", ["ID.KEY=VALUE"]),
    ("gain --preset hall.yaml", ["--preset", "--set"]),
    ("--formt float", ["did you mean '--format'"]),
    ("--format", ["--format", "value"]),
    ("--format pcm12", ["'pcm12'", "pcm16"]),
    ("--backend cdua", ["did you mean 'cuda'"]),
    ("--tail 2", ["--tail", "unit"]),
    ("--rate 999", ["--rate", "1000 to 768000"]),
    ("--block 0", ["--block", "1 to"]),
    ("--threads 1.5", ["--threads", "whole"]),
    ("--channels 2", ["render", "--channels"]),
]


@pytest.mark.parametrize("words, mentions", CHAIN_MISTAKES, ids=list(dict(CHAIN_MISTAKES)))
def test_mistakes_in_a_render(warpfx, words, mentions):
    for name in ("in.wav", "out.wav", "ir.wav"):
        sound.write(name, [0.5])
    warpfx.refuses(f"render in.wav out.wav {words}", *mentions, status=2)


@pytest.mark.parametrize("line, mention", [
    ("", "--help"),
    ("rendr a.wav b.wav", "did you mean 'render'"),
    ("render a.wav", "IN OUT"),
    ("render a.wav gain level=1dB", "output"),
    ("render a.wav - --json", "standard output"),
    ("list efects", "did you mean 'effects'"),
    ("info gian", "did you mean 'gain'"),
])
def test_mistakes_in_a_command(warpfx, line, mention):
    warpfx.refuses(line, mention, status=2)


@pytest.mark.parametrize("chain, limit", [
    (lambda count: "gain " * count, 256),
    (lambda count: "group " * count + "gain " + "end " * count, 8),
], ids=["effects", "depth"])
def test_a_chain_may_reach_its_limit_and_not_pass_it(warpfx, chain, limit):
    sound.assert_same(warpfx.render([0.5], chain(limit)), [0.5])
    warpfx.refuses(f"check {chain(limit + 1)}", str(limit), status=2)


def test_an_unknown_simd_level_is_refused(warpfx):
    warpfx.env["WARPFX_SIMD"] = "mmx"
    warpfx.refuses("check gain", "WARPFX_SIMD", "baseline", status=2)


def test_control_characters_in_a_name_stay_text(warpfx):
    warpfx.refuses("render 'a\n\033[2Jb.wav' out.wav", "b.wav")
    assert "\033" not in warpfx.messages


@pytest.mark.parametrize("line, hint", [
    ("render a b --jobz 1", None), ("bench --difference2 x", None), ("ab a --bitrat 9k", None),
    ("render a b --bitrat 9k", "--bitrate"), ("batch --shar 1/2", "--shard"),
    ("--treads 2 render a b", "--threads")])
def test_only_an_option_of_the_command_is_suggested(warpfx, line, hint):
    warpfx.refuses(line, status=2)
    assert f"did you mean '{hint}'" in warpfx.messages if hint else "did you" not in warpfx.messages


def test_the_options_that_the_library_names_are_printed_as_flags(warpfx):
    sound.write("in.wav", [0.5])
    warpfx.refuses("render in.wav out.wav gain --preset hall", "cannot go with --preset; a chain",
                   "and --set ID.KEY=VALUE changes a preset", status=2)
    assert "its name in --set and in" in warpfx.text("info gain --json")


@pytest.mark.parametrize("name", ["option 'tails'", "option 'tai=l'", "option ''", "option 'tail"])
def test_what_is_not_an_option_is_printed_as_it_is(warpfx, name):
    warpfx.refuses(f'render "{name}" out.wav gain', f"warpfx: {name}: ")
