"""Whether new audio is a track's own recording once more, and may take its place."""

from collections.abc import Mapping

from sqlalchemy.orm import Session

from indexer.storage.features import read_features
from indexer.storage.tables.tracks import Track
from model.audio.decoding import Audio
from model.audio.spans import split_digest
from model.matching.memory import MemorySource
from model.recogniser import Recogniser

# How much of each must be shared. Rips differ in their silence and applause, but a mix that
# contains the song, or a clip of it, is something else. Both are over half, so only one can fit.
SHARE_OF_SHORTER = 0.75
SHARE_OF_LONGER = 0.6


def is_redrawn(track: Track, audio: Audio) -> bool:
    """Whether both are much the same stretch of one album image."""
    (old_image, old), (new_image, new) = map(split_digest, (track.audio_digest, audio.digest))
    if old_image != new_image or not old or not new:
        return False
    starts = old.seconds[0], new.seconds[0]
    end = min(starts[0] + track.duration_seconds, starts[1] + audio.duration_seconds)
    return _is_enough(end - max(starts), track, audio)


def is_same_recording(session: Session, recogniser: Recogniser, track: Track, audio: Audio) -> bool:
    """The audio's features must be complete."""
    if not _is_enough(min(track.duration_seconds, audio.duration_seconds), track, audio):
        return False
    stored: Mapping[str, bytes] = recogniser.completed(
        read_features(session, track.id, recogniser.kinds)
    )
    if not stored.keys() >= set(recogniser.music.kinds):
        return False
    matcher = recogniser.matcher(audio.features, MemorySource([stored]))
    for finding in matcher.run(1, None).findings:
        if finding.verdict.relation == "same_recording":
            verdict = finding.explained(audio.duration_seconds, track.duration_seconds)
            return _is_enough((verdict.track_share or 0) * track.duration_seconds, track, audio)
    return False


def _is_enough(shared_seconds: float, track: Track, audio: Audio) -> bool:
    shorter, longer = sorted([track.duration_seconds, audio.duration_seconds])
    return shared_seconds >= max(SHARE_OF_SHORTER * shorter, SHARE_OF_LONGER * longer)
