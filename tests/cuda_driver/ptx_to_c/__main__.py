"""python3 -m ptx_to_c PTX IMAGE OUTPUT

Writes the C file OUTPUT, whose kernels the stand-in runs when it is asked to load IMAGE: the PTX
file itself, or a fatbin that was made from it.
"""

import sys
from pathlib import Path

from .emit import emit_module
from .parse import Unsupported, parse_module


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    ptx, image, output = (Path(word).absolute() for word in sys.argv[1:])
    try:
        output.write_text(emit_module(parse_module(ptx.read_text()), ptx, image))
    except Unsupported as error:
        place = f"kernel {error.kernel}: " if error.kernel else ""
        sys.exit(f"{ptx}:{error.line}: error: {place}the stand-in cannot translate {error}")


main()
