"""Place decoded sound where a player has it: a gap in the file's timestamps stays a gap."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

import av

from model.audio.reading.packets import JUMP_SECONDS, Block

# Timestamps are rounded to the millisecond. Without damage, those of live recorders also jitter.
ROUNDING_SECONDS, JITTER_SECONDS = 0.004, JUMP_SECONDS
# A clock that falls this far behind the sound was set back, as where recordings were joined.
SET_BACK_SECONDS = 1.0
# A longer jump is taken for a new clock, unless the file's stated length or its bytes bear it out.
LONGEST_DROPOUT_SECONDS = 600


@dataclass(frozen=True)
class Gap:
    seconds: float
    is_loss: bool  # or else the picture of a video starts before its sound


def with_gaps(
    blocks: Iterator[Block], container: av.container.InputContainer
) -> Iterator[av.AudioFrame | Gap]:
    """No sound is ever dropped, whatever its timestamps say."""
    # When the next block is due, by the file's clock.
    due = _first_seconds(container)
    longest = max(LONGEST_DROPOUT_SECONDS, _stated_seconds(container))
    elapsed, position = 0.0, 0
    following = None
    while block := following or next(blocks, None):
        start, following = block.start, None
        if start.stamp_seconds is not None:
            due = start.stamp_seconds if due is None else due
            late = start.stamp_seconds - due
            least = ROUNDING_SECONDS if start.follows_damage else JITTER_SECONDS
            if not -SET_BACK_SECONDS <= late <= least:
                following = next(blocks, None)
                late = _borne_out(late, block, following)
            in_bytes = elapsed * (start.file_position / position - 1) if position else 0
            if least < late <= longest + 2 * in_bytes:
                yield Gap(late, is_loss=start.follows_damage or elapsed > 0)
                elapsed += late
            if not -SET_BACK_SECONDS <= late <= least or not elapsed:
                due += late
            position = start.file_position
        yield block.frame
        elapsed += block.seconds
        due = None if due is None else due + block.seconds


def _borne_out(seconds: float, block: Block, following: Block | None) -> float:
    """As much of a jump as the next block bears out, since damage can garble a timestamp too."""
    if following is None:
        return seconds if block.seconds > JUMP_SECONDS else 0.0
    stamp, next_stamp = block.start.stamp_seconds, following.start.stamp_seconds
    if stamp is None or next_stamp is None:
        return seconds
    return median([0.0, seconds, seconds + next_stamp - stamp - block.seconds])


def _first_seconds(container: av.container.InputContainer) -> float | None:
    """The timestamp that a player shows as 0. That of Ogg is wrong if it was joined late."""
    if container.start_time is None or container.format.name == "ogg":
        return None
    return container.start_time / av.time_base


def _stated_seconds(container: av.container.InputContainer) -> float:
    """The length of a broadcast or an Ogg stream is only the span of its timestamps."""
    if container.format.flags & av.format.Flags.ts_discont.value:
        return 0.0
    return (container.duration or 0) / av.time_base
