"""Runs clang-tidy on every core, once per source of a build: tidy.py BUILD_FOLDER [--shallow]."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The analyser stops following a function's paths after this many steps. Its default, 225,000, takes
# up to ten times as long.
SHALLOW = [f"--extra-arg={word}"
           for word in ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=20000"]]


def first_commands(build: Path) -> dict[str, dict[str, str]]:
    """One compile command for each written source, though SIMD kernels have one per level."""
    commands: dict[str, dict[str, str]] = {}
    for command in json.loads((build / "compile_commands.json").read_text()):
        if not Path(command["file"]).resolve().is_relative_to(build):
            commands.setdefault(command["file"], command)
    return commands


def is_clean(source: str, options: list[str]) -> bool:
    done = subprocess.run(
        ["clang-tidy", "--quiet", *options, source],
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        print(done.stdout, flush=True)
    return done.returncode == 0


def main() -> int:
    commands = first_commands(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as database:
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        options = ["-p", database, *(SHALLOW if "--shallow" in sys.argv[2:] else [])]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            clean = sum(pool.map(lambda source: is_clean(source, options), commands))
    print(f"{clean} of {len(commands)} sources are clean")
    return 0 if 0 < clean == len(commands) else 1


if __name__ == "__main__":
    sys.exit(main())
