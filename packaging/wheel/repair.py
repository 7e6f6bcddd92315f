"""Makes a wheel that pip has built carry its libraries and their licences, on Debian or Ubuntu.

It needs auditwheel, patchelf and wheel beside the Python that runs it, and prints the new wheel.
"""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# All that a wheel may carry, under the licence that its authors give. None is GPL; read a library's
# licence before adding it here.
LICENCES = {
    "FLAC": "BSD-3-Clause", "ebur128": "MIT", "jansson": "MIT", "lilv-0": "ISC",
    "lo": "LGPL-2.1-or-later", "mp3lame": "LGPL-2.0-or-later", "mpg123": "LGPL-2.1-only",
    "nettle": "LGPL-3.0-or-later", "ogg": "BSD-3-Clause", "opus": "BSD-3-Clause", "serd-0": "ISC",
    "sndfile": "LGPL-2.1-or-later", "sord-0": "ISC", "soxr": "LGPL-2.1-or-later", "sratom-0": "ISC",
    "vorbis": "BSD-3-Clause", "vorbisenc": "BSD-3-Clause", "xxhash": "BSD-2-Clause",
    "yaml-0": "MIT", "zix-0": "ISC",
}
OURS = "gomp"
NOTICE = """\
The wheel carries these libraries in warpfx.libs, as they came in the packages named below, but
for their names and search paths. Each is a separate file, which you may replace with your own.
`apt-get source PACKAGE=VERSION` on {system} gives the source of each.

libgomp there is not GCC's. It is packaging/wheel/serial_openmp.c of warpfx, under its licence.

libsndfile writes MP3 with LAME, https://lame.sourceforge.io, which is libmp3lame. Its authors
release it under the LGPL; Debian lists one of its files, fft.c, under the GPL. Both texts are here.

"""


def output_of(*words: str | Path, **environment: str) -> str:
    return subprocess.check_output(words, env=os.environ | environment, text=True)


def bundle(wheel: Path, scratch: Path) -> Path:
    """Returns the folder of the new wheel, unpacked."""
    output_of("cc", "-O2", "-shared", "-fPIC", HERE / "serial_openmp.c", "-Wl,-soname,libgomp.so.1",
              f"-Wl,--version-script={HERE}/serial_openmp.map", "-o", scratch / "libgomp.so.1")
    output_of(sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", scratch, wheel,
              LD_LIBRARY_PATH=str(scratch), AUDITWHEEL_LD_LIBRARY_PATH=str(scratch),
              PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    [repaired] = scratch.glob("*.whl")
    output_of(sys.executable, "-m", "wheel", "unpack", "--dest", scratch / "unpacked", repaired)
    [tree] = (scratch / "unpacked").iterdir()
    return tree


def copy_licence(file_name: str, folder: Path) -> str:
    """Returns the library's line of the notice."""
    owner = output_of("dpkg-query", "--search", f"*/{file_name}").partition(": ")[0]
    package, version = output_of("dpkg-query", "--show", "--showformat",
                                 "${Package} ${Version}", owner).split()
    terms = Path(f"/usr/share/doc/{package}/copyright").read_text()
    (folder / f"{package}.txt").write_text(terms)
    # The LGPL of version 3 is a supplement to the GPL's text.
    for name in {"GPL-3", *re.findall(r"/usr/share/common-licenses/([\w.-]*\w)", terms)}:
        if Path("/usr/share/common-licenses", name).exists():
            shutil.copy(f"/usr/share/common-licenses/{name}", folder)
    return f"{package}={version}"


def declare_licences(metadata: Path, licences: set[str]) -> None:
    """The field is about all that the wheel carries, so ours alone would be untrue."""
    text, count = re.subn(r"(?m)^License-Expression: MIT$",
                          f"License-Expression: {' AND '.join(sorted({'MIT', *licences}))}",
                          metadata.read_text(), count=1)
    if not count:
        sys.exit("repair: the wheel does not declare the MIT licence; is it a wheel of warpfx?")
    metadata.write_text(text)


def add_licences(tree: Path) -> None:
    [metadata] = tree.glob("*.dist-info")
    folder = metadata / "licenses/libraries"
    folder.mkdir(parents=True)
    notice = NOTICE.format(system=platform.freedesktop_os_release()["PRETTY_NAME"])
    carried = set()
    for library in sorted((tree / "warpfx.libs").iterdir()):
        stem, suffix = re.split(r"-[0-9a-f]{8}(?=\.)", library.name)
        name = stem.removeprefix("lib")
        if name == OURS and b"GOMP_barrier" not in library.read_bytes():
            continue
        if name not in LICENCES:
            sys.exit(f"repair: the wheel would carry {stem}; if that is not GPL, add it to "
                     f"LICENCES in {__file__}")
        notice += f"{stem}: {LICENCES[name]}, from {copy_licence(stem + suffix, folder)}\n"
        carried.add(LICENCES[name])
    (folder / "README.txt").write_text(notice)
    declare_licences(metadata / "METADATA", carried)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("folder", type=Path, help="for the new wheel")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tree = bundle(options.wheel, Path(scratch))
        add_licences(tree)
        output_of(sys.executable, "-m", "wheel", "pack", "--dest-dir", options.folder, tree)
    print(*options.folder.glob("*.whl"))


if __name__ == "__main__":
    main()
