"""Draws docs/effects/plots/EFFECT.png for each effect, from what warpfx renders."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from matplotlib import style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

import plots_effects
from plots_amp import draw_amp
from plots_common import Warpfx
from plots_reverbs import draw_reverb

FOLDER = Path(__file__).resolve().parents[1] / "docs/effects/plots"
STYLE = {"font.size": 8.5, "axes.titlesize": 9.5, "figure.titlesize": 10, "axes.grid": True,
         "grid.color": "0.88", "lines.linewidth": 1.3, "legend.fontsize": 8,
         "legend.framealpha": 1, "axes.xmargin": 0, "axes.axisbelow": True}
DRAWINGS: dict[str, Callable[[Figure, Warpfx], None]] = {
    "amp": draw_amp,
    "apo": plots_effects.draw_apo,
    "binaural": plots_effects.draw_binaural,
    "binaural-yaw": plots_effects.draw_binaural_yaw,
    "channels": plots_effects.draw_channels,
    "compressor": plots_effects.draw_compressor,
    "convolve": plots_effects.draw_convolve,
    "crossover": plots_effects.draw_crossover,
    "deesser": plots_effects.draw_deesser,
    "delay": plots_effects.draw_delay,
    "eq": plots_effects.draw_eq,
    "gain": plots_effects.draw_gain,
    "gate": plots_effects.draw_gate,
    "limiter": plots_effects.draw_limiter,
    **{effect: partial(draw_reverb, effect) for effect in ("plate", "reverb", "room")},
}


def save(figure: Figure, path: Path) -> None:
    """With a palette, which takes a third of the space."""
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    image = Image.frombytes("RGBA", size, pixels).convert("RGB")
    image.quantize(256, dither=Image.Dither.NONE).save(path, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpfx", required=True, type=Path)
    parser.add_argument("effects", nargs="*", default=list(DRAWINGS), help="by default, all")
    options = parser.parse_args()
    if not set(options.effects) <= set(DRAWINGS):
        parser.error(f"the effects are {', '.join(DRAWINGS)}")
    style.use(["default", STYLE])
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for effect in options.effects:
            figure = Figure(figsize=(9, 3.2), dpi=100, layout="constrained")
            DRAWINGS[effect](figure, Warpfx(options.warpfx.resolve(), Path(scratch)))
            save(figure, FOLDER / f"{effect}.png")
            print(FOLDER / f"{effect}.png")


if __name__ == "__main__":
    main()
