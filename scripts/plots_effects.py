"""A picture of each effect that is not a reverb."""

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import fftconvolve, resample_poly

from plots_common import (GUIDE, RATE_HZ, Signal, Warpfx, db, label, label_spectrum, seconds,
                          spectrum)


def envelope_db(signal: Signal, frames: int = 240) -> tuple[Signal, Signal]:
    """Times in seconds, and the RMS level of the first channel there."""
    blocks = signal[:len(signal) // frames * frames, 0].reshape(-1, frames)
    return seconds(blocks.size)[frames // 2::frames], db(np.sqrt(np.mean(blocks**2, axis=1)))


def draw_apo(figure: Figure, warpfx: Warpfx) -> None:
    figure.set_figheight(2.8)
    (warpfx.folder / "config.txt").write_text("\n".join([
        "Copy: BASS=0.5*L+0.5*R", "Channel: BASS", *2 * ["Filter: ON LP Fc 120 Hz"], "Channel: L R",
        *2 * ["Filter: ON HP Fc 120 Hz"], "Copy: L=L+BASS R=R+BASS", "Channel: R",
        "Delay: 1.5 ms"]))
    hz, magnitude = spectrum(warpfx.render(np.eye(2)[[0]], "apo file=config.txt"))
    axes = figure.subplots()
    axes.plot(hz, db(magnitude), label=["left output", "right output"])
    label_spectrum(axes, "apo: the example without its convolution, from the left input", (-42, 6),
                   "lower right")


def draw_binaural(figure: Figure, warpfx: Warpfx) -> None:
    figure.set_figheight(5.2)
    figure.suptitle("binaural, with MIT's KEMAR head, from an impulse in one channel of 5.1")
    for (wave, level), channel, name in zip(figure.subplots(2, 2), [0, 4],
                                            ["Front left, 30°", "Left surround, 110°"]):
        response = warpfx.render(np.eye(6)[[channel]], "binaural")
        wave.plot(1000 * seconds(192), response[:192], label=["left ear", "right ear"])
        label(wave, name, "ms", "amplitude", "upper right")
        hz, magnitude = spectrum(response)
        level.plot(hz, db(magnitude))
        hz, magnitude = spectrum(warpfx.render(np.eye(6)[[channel]], "binaural equalize=off")[:, 0])
        level.plot(hz, db(magnitude), label="left ear, equalize=off", **GUIDE)
        label_spectrum(level, name, (-40, 20), "upper left")


def draw_binaural_yaw(figure: Figure, warpfx: Warpfx) -> None:
    figure.suptitle("binaural, with MIT's KEMAR head: the centre speaker while yaw glides round")
    clicks, frames = 121, RATE_HZ // 10
    signal = np.tile(np.eye(frames, 1) / 4, (clicks, 1))
    heard = warpfx.render(signal, "binaural --automate binaural.yaw=0s:-180,12s:180")
    left, right = np.fft.rfft(heard[:len(signal)].reshape(clicks, frames, 2).T, axis=1)
    hz, yaws = np.fft.rfftfreq(frames, 1 / RATE_HZ), np.linspace(-180, 180, clicks)
    delay, level = figure.subplots(1, 2)
    lag = np.unwrap(np.angle(right / left), axis=0)
    for at_hz in (500, 1500, 6000):
        band = abs(np.log2(np.maximum(hz, 1) / at_hz)) < 0.5
        if at_hz < 2000:
            delay.plot(yaws, np.mean(lag[band].T / (2e-3 * np.pi * hz[band]), axis=1),
                       label=f"{at_hz} Hz")
        ratio = np.linalg.norm(right[band], axis=0) / np.linalg.norm(left[band], axis=0)
        level.plot(yaws, db(ratio), label=f"{at_hz} Hz")
    for axes, name, unit in [(delay, "earlier", "ms"), (level, "louder", "dB")]:
        axes.set(xticks=range(-180, 181, 90))
        label(axes, f"The right ear is {name} by", "yaw in degrees", unit, "upper left")


def draw_channels(figure: Figure, warpfx: Warpfx) -> None:
    pans = np.linspace(-1, 1, 41)
    for axes, inputs, name in zip(figure.subplots(1, 2), [1, 2], ["one channel", "two channels"]):
        gains = np.array([warpfx.render(np.full((1, inputs), 0.5), f"channels pan={pan:.2f}")[0]
                          for pan in pans]) / 0.5
        axes.plot(pans, db(gains), label=["left", "right"])
        axes.plot(pans, db(np.hypot(*gains.T)), label="their power together", **GUIDE)
        axes.set(ylim=(-24, 6), yticks=range(-24, 7, 6))
        label(axes, f"channels pan=, from {name}", "pan", "gain in dB", "lower center")


def draw_compressor(figure: Figure, warpfx: Warpfx) -> None:
    curve, timing = figure.subplots(1, 2)
    levels_db, step_frames = np.arange(-36, 0.1, 0.5), RATE_HZ // 10
    stairs = np.repeat(10**(levels_db / 20), step_frames)
    curve.plot(levels_db, levels_db, **GUIDE)
    for words in "ratio=2", "ratio=4", "ratio=100 knee=0dB":
        settled = warpfx.render(stairs, f"compressor {words}")[step_frames - 1::step_frames]
        curve.plot(levels_db, db(settled), label=words)
    label(curve, "compressor: steady levels, at threshold=-18dB", "dB in", "dB out")

    time_s = seconds(RATE_HZ)
    burst = 10**(np.where((time_s >= 0.1) & (time_s < 0.4), -6, -30) / 20)
    timing.axvspan(100, 400, color="0.92")
    for colour, words in ("C1", "attack=10ms release=100ms"), ("C4", "attack=50ms release=250ms"):
        gain = warpfx.render(burst, f"compressor {words}")[:, 0] / burst
        timing.plot(1000 * time_s, db(gain), color=colour, label=words)
    timing.set(ylim=(-13, 1))
    label(timing, "A burst 12 dB over the threshold, at ratio=4", "ms", "gain in dB", "lower right")


def draw_convolve(figure: Figure, warpfx: Warpfx) -> None:
    shaping, accuracy = figure.subplots(1, 2)
    random = np.random.default_rng(0)
    taps = random.normal(0, 0.01, RATE_HZ) * 10**(-2 * seconds(RATE_HZ))
    warpfx.write("ir.wav", taps)
    for words in "ir=ir.wav", "ir=ir.wav predelay=100ms length=0.6s fade=200ms":
        shaping.plot(*envelope_db(warpfx.impulse_response(f"convolve {words}")), label=words)
    shaping.set(ylim=(-100, -20))
    label(shaping, "convolve: shaping an IR of decaying noise", "s", "dB", "upper right")

    noise = random.normal(0, 0.1, RATE_HZ)
    got = warpfx.render(noise, "convolve ir=ir.wav")
    exact = fftconvolve(*(np.float32(each).astype(float) for each in (noise, taps)))
    accuracy.plot(*envelope_db(got), label="output")
    accuracy.plot(*envelope_db(got - exact[:, None]), color="C3", label="its error")
    accuracy.set(ylim=(-200, 0))
    label(accuracy, "A second of noise, against scipy's float64", "s", "dB", "center left")


def draw_crossover(figure: Figure, warpfx: Warpfx) -> None:
    bands, orders = figure.subplots(1, 2)
    words = "crossover at=80Hz at=2kHz order=4"
    response = warpfx.impulse_response(words)
    hz, magnitude = spectrum(response)
    bands.plot(hz, db(magnitude), label=["low", "middle", "high"])
    bands.plot(hz, db(spectrum(response.sum(axis=1))[1]), label="their sum", **GUIDE)
    label_spectrum(bands, words, (-90, 6), "lower left")
    for colour, order in enumerate([2, 4, 8]):
        hz, magnitude = spectrum(warpfx.impulse_response(f"crossover at=1kHz order={order}"))
        orders.plot(hz, db(magnitude[:, 0]), color=f"C{colour}", label=f"order={order}")
        orders.plot(hz, db(magnitude[:, 1]), color=f"C{colour}")
    label_spectrum(orders, "crossover at=1kHz", (-60, 6), "center left")


def draw_deesser(figure: Figure, warpfx: Warpfx) -> None:
    shelf, timing = figure.subplots(1, 2)
    # A tone in one channel holds the shelf at its range, and an impulse in the other measures it.
    time_s = seconds(RATE_HZ // 2)
    probe = np.column_stack([1e-3 * (time_s == 0.25), 0.5 * np.sin(2 * np.pi * 12000 * time_s)])
    for words in "range=3dB", "range=10dB", "range=18dB freq=7kHz":
        hz, magnitude = spectrum(1e3 * warpfx.render(probe, f"deesser threshold=-50 {words}")[:, 0])
        shelf.plot(hz, db(magnitude), label=words)
    label_spectrum(shelf, "deesser: the shelf at its full range", (-19, 1))

    def swell(start_s: float) -> Signal:
        return np.asarray(np.sin(np.pi * np.clip((time_s - start_s) / 0.2, 0, 1))**2)

    word = (0.5 * swell(0.02) * np.sin(2 * np.pi * 700 * time_s)
            + 0.25 * swell(0.26) * np.sin(2 * np.pi * 8000 * time_s))
    for name, signal, style in [("in", word[:, None], GUIDE),
                                ("out", warpfx.render(word, "deesser"), {})]:
        at_s, level_db = envelope_db(signal)
        timing.plot(1000 * at_s, level_db, label=name, **style)
    timing.set(ylim=(-60, 0))
    label(timing, "A vowel at 700 Hz and an ess at 8 kHz, at the defaults", "ms", "RMS in dB")


def draw_delay(figure: Figure, warpfx: Warpfx) -> None:
    words = "delay time=250ms feedback=0.6 damping=4kHz pingpong=on wet=0dB dry=off"
    figure.suptitle(words)
    echoes, colour = figure.subplots(1, 2)
    time_s = seconds(RATE_HZ // 20)
    beep = np.sin(2 * np.pi * 500 * time_s) * np.hanning(len(time_s))
    heard = np.abs(warpfx.render(beep, words)[:2 * RATE_HZ]).reshape(-1, 48, 2).max(axis=1)
    echoes.plot(seconds(2 * RATE_HZ)[::48], heard, label=["left", "right"])
    label(echoes, "Echoes of a 500 Hz beep", "s", "amplitude")

    response, frames = warpfx.impulse_response(words).sum(axis=1), RATE_HZ // 4
    for echo in range(1, 5):
        hz, magnitude = spectrum(response[echo * frames:(echo + 1) * frames])
        colour.plot(hz, db(magnitude), color=f"C{echo + 1}", label=f"echo {echo}")
    label_spectrum(colour, "Response of each echo", (-42, 3), "lower left")


def draw_eq(figure: Figure, warpfx: Warpfx) -> None:
    figure.set_figheight(5.6)
    bells, filters, phase, graphic = figure.subplots(2, 2).flat
    for axes, title, span_db, chains in [
        (bells, "eq: peaks and shelves", (-21, 12),
         ["freq=1kHz gain=9dB q=2", "freq=1kHz gain=-6dB q=0.7",
          "type=lowshelf freq=120Hz gain=6dB", "type=highshelf freq=6kHz gain=-9dB"]),
        (filters, "Filters", (-60, 3),
         ["type=highpass freq=80Hz", "type=lowpass freq=8kHz", "type=bandpass freq=500Hz q=4",
          "type=notch freq=3kHz q=2"]),
    ]:
        for words in chains:
            hz, magnitude = spectrum(warpfx.impulse_response(f"eq {words}"))
            axes.plot(hz, db(magnitude), label=words)
        label_spectrum(axes, title, span_db, "lower left")

    for q in 0.7, 4:
        response = warpfx.impulse_response(f"eq type=allpass q={q}")[:, 0]
        phase.plot(np.degrees(np.unwrap(np.angle(np.fft.rfft(response, RATE_HZ)))), label=f"q={q}")
    label_spectrum(phase, "Phase of type=allpass freq=1kHz", (-370, 10))
    phase.set(ylabel="degrees", yticks=range(-360, 1, 90))

    points = {30: 5, 100: 3, 250: -3, 1000: 0, 3000: 4, 6000: -5, 10000: 1, 16000: -2}
    (warpfx.folder / "curve.txt").write_text(
        "GraphicEQ: " + "; ".join(f"{at_hz} {gain_db}" for at_hz, gain_db in points.items()))
    hz, magnitude = spectrum(warpfx.impulse_response("eq file=curve.txt"))
    graphic.plot(hz, db(magnitude), label="measured")
    graphic.plot(list(points), list(points.values()), "o", markersize=4, label="in the file")
    label_spectrum(graphic, "A GraphicEQ file", (-8, 8), "lower left")


def draw_gain(figure: Figure, warpfx: Warpfx) -> None:
    figure.set_figheight(2.4)
    axes, time_s = figure.subplots(), seconds(480)
    tone = np.sin(2 * np.pi * 400 * time_s)
    words = "gain level=-6dB on=2"
    axes.plot(1000 * time_s, warpfx.render(np.c_[tone, tone], words),
              label=["channel 1", "channel 2"])
    axes.set(xlim=(0, 12))
    label(axes, f"{words}, on the same tone in both channels", "ms", "amplitude", "upper right")


def draw_gate(figure: Figure, warpfx: Warpfx) -> None:
    curve, timing = figure.subplots(1, 2)
    levels_db, step_frames = np.arange(-60, -35, 0.125), RATE_HZ // 40
    for name, order_db in ("rising", levels_db), ("falling", levels_db[::-1]):
        stairs = np.repeat(10**(order_db / 20), step_frames)
        gain = warpfx.render(stairs, "gate range=30dB hold=0ms release=1ms")[:, 0] / stairs
        curve.plot(order_db, db(gain[step_frames - 1::step_frames]), label=name)
    label(curve, "gate: threshold=-45dB hysteresis=6dB range=30dB", "dB in", "gain in dB")

    time_s = seconds(RATE_HZ)
    burst = 10**(np.where((time_s >= 0.1) & (time_s < 0.3), -20, -60) / 20)
    timing.axvspan(100, 300, color="0.92")
    for colour, words in ("C2", "range=40dB"), ("C4", "range=12dB hold=200ms release=100ms"):
        gain = warpfx.render(burst, f"gate {words}")[:, 0] / burst
        timing.plot(1000 * time_s, db(gain), color=colour, label=words)
    timing.set(ylim=(-52, 2))
    label(timing, "A burst over the threshold", "ms", "gain in dB", "lower right")


def draw_limiter(figure: Figure, warpfx: Warpfx) -> None:
    peaks, timing = figure.subplots(1, 2)
    tone = np.sin(np.pi / 2 * np.arange(RATE_HZ) + np.pi / 4) * 1.25
    shown = np.arange(9) + RATE_HZ // 2
    for signal, name in (tone, "in"), (warpfx.render(tone, "limiter")[:, 0], "out"):
        between = resample_poly(signal, 16, 1, window=("kaiser", 10))[16 * shown[0]:16 * shown[-1]]
        line, = peaks.plot(np.arange(len(between)) / 16, between,
                           label=f"{name}: true peak {db(between).max():+.1f} dB")
        peaks.plot(signal[shown], "o", markersize=4, color=line.get_color())
    peaks.hlines(10**(-1 / 20) * np.array([-1, 1]), 0, 8, label="ceiling=-1dB", **GUIDE)
    peaks.set(ylim=(-1.4, 2.7))
    label(peaks, "limiter: 12 kHz, with its peaks between samples", "frames", "amplitude",
          "upper right")

    time_ms = 1000 * seconds(RATE_HZ // 4) - 20
    burst = np.where((time_ms >= 0) & (time_ms < 10), 0.5 + 1.28 * np.sin(np.pi * time_ms / 10)**2,
                     0.5)
    for colour, words in ("C2", "release=100ms"), ("C4", "release=20ms"):
        gain = warpfx.render(burst, f"limiter {words}")[:, 0] / burst
        timing.plot(time_ms, db(gain), color=colour, label=words)
    timing.axvspan(0, 10, color="0.92")
    label(timing, "A 10 ms swell to 6 dB over the ceiling", "ms", "gain in dB", "lower right")
