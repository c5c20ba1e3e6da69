"""Open a container, and choose the sound that a player would."""

import av
from av.stream import Discard, Disposition

from model.audio.reading.window import Window
from model.errors import AudioError

# FFmpeg's demuxers for containers that hold their own sound. Its playlist formats would open
# other files, and those for sound without any header take text and noise for sound.
CONTAINERS = ",".join(
    name
    for kind in (
        # Audio
        "aac ac3 ac4 aea aiff amr apac ape asf au avr bonk caf codec2 dsf dss dts dtshd eac3 epaf",
        "flac hcom iamf iff ilbc ircam laf lc3 loas mlp mmf mp3 mpc mpc8 nistsphere nsp ogg oma",
        "osq pvf qcp qoa rka sds sdx shn sox spdif tak truehd tta voc vqf w64 wav wavarc wsd wv",
        "wve xwma",
        # Video
        "avi dhav dv flv gxf ifv ivr kux live_flv lxf matroska mov mpeg mpegts mtv mv mxf nsv nut",
        "nuv pmp pva r3d rm smjpeg swf ty vivo wtv",
        # Games
        "4xm acm adx aix apc ast bfstm bink binka brstm ea film_cpk fsb genh hca ipmovie msf roq",
        "rsd smk thp usm vag wsaud wsvqa xa xmv xvag",
    )
    for name in kind.split()
)
OPTIONS = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"}
# FFmpeg searches the first seconds of a WAV file for coded sound, which takes far longer than
# reading it. Only the DTS of a surround CD may start that late.
SHORT_PROBE = {"max_probe_packets": "4"}
DTS_MARKS, DTS_WITHIN_BYTES = (b"\xff\x1f\x00\xe8", b"\xfe\x7f\x01\x80"), 1 << 19
READ_BYTES = 1 << 18  # each read is a call into Python
SIDE_SOUND = Disposition.comment | Disposition.visual_impaired | Disposition.descriptions


def open_container(file: Window) -> av.container.InputContainer:
    """The content decides the format, whatever the name says."""
    container = _open(file, SHORT_PROBE if _is_plain_wav(file) else {})
    if not (flag := _flag_for_true_times(container)):
        return container
    container.close()
    return _open(file, {"fflags": flag})


def main_sound(container: av.container.InputContainer) -> av.AudioStream:
    """The default stream, or else the first that is no commentary. The others are not read."""
    if not container.streams.audio:
        raise AudioError("the file has no sound")
    usable = [stream for stream in container.streams.audio if stream.cctx is not None]
    if not usable:
        raise AudioError("the file's sound is in a codec that cannot be decoded")
    chosen = min(usable, key=_rank)
    for stream in container.streams:
        if stream.index != chosen.index:
            stream.discard = Discard.all
    return chosen


def stated_seconds(stream: av.AudioStream) -> float | None:
    """The length in the header. None if FFmpeg has only guessed one, or knows the video's alone."""
    container = stream.container
    assert isinstance(container, av.container.InputContainer)
    # Ogg states only the last timestamp, which a radio stream counts from the start of its song.
    if container.duration_estimation_method != "stream" or container.format.name == "ogg":
        return None
    if stream.duration:
        return stream.duration * float(stream.time_base)
    timed = [*container.streams.audio, *container.streams.video, *container.streams.subtitles]
    if (
        container.duration
        and sum(Disposition.attached_pic not in s.disposition for s in timed) == 1
    ):
        return (container.duration - (container.start_time or 0)) / av.time_base
    return None


def _open(file: Window, options: dict[str, str]) -> av.container.InputContainer:
    file.seek(0)
    try:
        return av.open(file, "r", container_options=OPTIONS | options, buffer_size=READ_BYTES)
    except av.FFmpegError as error:
        raise AudioError("not an audio or video file, or too damaged to open") from error


def _is_plain_wav(file: Window) -> bool:
    if file.at(8, 4) != b"WAVE":
        return False
    head = file.at(0, DTS_WITHIN_BYTES)
    return not any(mark in head for mark in DTS_MARKS)


def _flag_for_true_times(container: av.container.InputContainer) -> str | None:
    """Without it, these demuxers would close a hole and leave no trace of it."""
    if container.format.name == "aac":
        return "noparse"  # it finds the frames itself, and the parser hides where they were
    if container.format.name == "avi" and all(map(_is_indexed, container.streams.audio)):
        return "sortdts"  # reads by the index, and not from one chunk to the next
    return None


def _is_indexed(stream: av.AudioStream) -> bool:
    if not stream.duration or not len(stream.index_entries):
        return False
    unindexed = stream.duration - stream.index_entries[-1].timestamp
    return unindexed * float(stream.time_base) < 1


def _rank(stream: av.AudioStream) -> tuple[bool, ...]:
    is_empty = not stream.cctx.channels  # a broadcast lists streams that it does not send
    return (
        is_empty,
        not stream.disposition & Disposition.default,
        bool(stream.disposition & SIDE_SOUND),
    )
