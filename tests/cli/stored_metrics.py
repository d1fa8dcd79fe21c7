"""Puts metric definitions into a generated recording."""

from recordings import Recording

OWN_RECORD, TAG, PART_LIMIT, PART_LEAST = 65, int.from_bytes(b"tachmet1", "little"), 65000, 80


def with_metrics(recording: Recording, text: bytes) -> Recording:
    rest, recording.records = recording.records, []
    for offset in range(0, len(text), PART_LIMIT):
        part = text[offset:][:PART_LIMIT]
        body = recording.pack("QII", TAG, offset, len(part)) + part.ljust(PART_LEAST, b"\0")
        recording.add(OWN_RECORD, body + bytes(-len(body) % 8), misc=0)
    recording.records += rest
    return recording
