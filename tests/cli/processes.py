"""What /proc says of processes."""

from pathlib import Path


def state_and_parent(process):
    try:
        state, parent = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[:2]
        return state, int(parent)
    except OSError:
        return "Z", 0


def is_running(process):
    return state_and_parent(process)[0] != "Z"


def children_of(process):
    others = [int(folder.name) for folder in Path("/proc").glob("[0-9]*")]
    return [each for each in others if state_and_parent(each)[1] == process]
