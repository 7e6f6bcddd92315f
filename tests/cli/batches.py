"""What the tests of batch share."""

import json
from pathlib import Path

import sound

RECORDS = ".warpfx-batch"


def write(path, signal, **how):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return sound.write(path, signal, **how)


def write_many(count, frames=500, folder="in"):
    return {f"{i}.wav": write(f"{folder}/{i}.wav", sound.noise(frames, 2, seed=i))
            for i in range(count)}


def write_manifest(*lines):
    Path("list.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def outputs(folder="out"):
    """The bytes of everything but the records, hidden litter included."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*")
            if path.is_file() and RECORDS not in path.parts}


def records(folder="out"):
    return sorted(Path(folder, RECORDS).glob("*/*"))


def batch(warpfx, line, status=0, **how):
    warpfx.run(f"batch --json {line}", status, **how)
    return json.loads(warpfx.output)


def rendered(warpfx, path, words):
    warpfx.run(f"render {path} alone.wav {words} --force")
    return Path("alone.wav").read_bytes()
