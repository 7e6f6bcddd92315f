"""WAV files taken apart and put together by the specifications alone, with no sound library."""

import struct
from pathlib import Path

PCM_GUID = bytes.fromhex("0100000000001000800000aa00389b71")
B_FORMAT_GUID = bytes.fromhex("010000002107d3118644c8c1ca000000")


def join(chunks):
    return b"".join(struct.pack("<4sI", name.encode(), len(body)) + body + bytes(len(body) % 2)
                    for name, body in chunks)


def split(data, sizes=None):
    """`sizes` are those that do not fit in a chunk's own head."""
    at = 0
    while at < len(data):
        name, size = struct.unpack_from("<4sI", data, at)
        size = sizes[name] if size == 0xFFFFFFFF else size
        assert at + 8 + size + size % 2 <= len(data)
        yield name.decode(), data[at + 8:at + 8 + size]
        at += 8 + size + size % 2


def fmt(channels=2, rate=48000, mask=None, guid=PCM_GUID):
    """For 16 bits."""
    body = struct.pack("<HHIIHH", 1 if mask is None else 0xFFFE, channels, rate,
                       rate * channels * 2, channels * 2, 16)
    return "fmt ", body + (b"" if mask is None else struct.pack("<HHI", 22, 16, mask) + guid)


def write(path, chunks):
    Path(path).write_bytes(join([("RIFF", b"WAVE" + join(chunks))]))


def read(path):
    """The chunks by name, and a LIST by its kind. Every size must be exact."""
    data = memoryview(Path(path).read_bytes())
    sizes = {}
    if data[:4] == b"RF64":
        sizes = dict(zip([b"RF64", b"data"], struct.unpack_from("<QQ", data, 20)))
    (_, form), = split(data, sizes)
    assert form[:4] == b"WAVE"
    chunks = [(name, bytes(body)) for name, body in split(form[4:], sizes)]
    return dict((body[:4].decode(), list(split(body[4:]))) if name == "LIST" else (name, body)
                for name, body in chunks)


def mask(chunks):
    return struct.unpack_from("<I", chunks["fmt "], 20)[0] if len(chunks["fmt "]) == 40 else None


def cues(*frames):
    return struct.pack("<I", len(frames)) + b"".join(
        struct.pack("<II4sIII", number, frame, b"data", 0, 0, frame)
        for number, frame in enumerate(frames, 1))
