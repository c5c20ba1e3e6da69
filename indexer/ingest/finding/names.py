"""What the name of a file or a folder says about whether it holds the user's music."""

import os
import re
from pathlib import Path


def _suffixes(*kinds: str) -> frozenset[str]:
    return frozenset(f".{suffix}" for kind in kinds for suffix in kind.split())


SUFFIXES = _suffixes(
    # Lossy audio
    "aac aa3 ac3 adt adts amr at3 awb eac3 ec3 f4a f4b latm loas m1a m2a m4a m4b m4r mka mp+ mp1",
    "mp2 mp3 mpa mpc mpga mpp oga ogg oma omg opus qcp qoa ra spx vqf weba wma xwma",
    # Lossless audio, and that of studios and discs
    "afc aif aifc aiff alac amb aob ape au bw64 bwf caf dff dsdiff dsf dts dtshd dtsma fla flac",
    "ircam mlp nist rf64 shn snd sox sph tak thd truehd tta voc w64 wav wave wsd wv",
    # Phones and dictation machines
    "3g2 3ga 3gp 3gp2 3gpp 3gpp2 dss gsm",
    # Video
    "asf avi divx f4v flv m4v mk3d mkv mov mp4 mpe mpeg mpg nsv nut ogm ogv ogx qt rm rmvb",
    "webm wmv",
    # Cameras, video recorders, discs and broadcasters
    "dif dv dvr-ms evo gxf lxf m2p m2t m2ts mod mts mxf rec tod tp trp ts vob vro wtv",
)
# What lies beside music and is plainly none, so that passing it over needs no word.
COMPANION_SUFFIXES = _suffixes(
    "avif bmp gif heic ico jpeg jpg png svg tif tiff webp",
    "csv doc docx htm html json lrc md nfo pdf rtf srt tsv txt url xls xlsx xml",
    "asx cue m3u m3u8 pls wpl xspf accurip ffp log md5 sfv toc db ini lock sqlite",
)

# Whole names only: "Trash", "Recycler" and "Snapshot" are albums.
SYSTEM_FOLDER = re.compile(
    r"""
    # Waste baskets
    [#@.]recycle | [$.]recycle\.bin | network\ recycle\ bin(\ \d+)? | _nas_recycle_\w+ | @sharebin
    | \.trash(es|-\d+)? | network\ trash\ folder | (?-i:trashbox) | files_trashbin
    | s-1-5-\d+(-\d+)+  # a Windows user's part of RECYCLER
    # Snapshots and earlier versions
    | [#@.~]snapshots? | @recently-snapshot | @sharesnap | @gmt-[\d.-]+ | \.zfs | \.snap | \.ckpt
    | \.stversions | \.sync | \.dropbox\.cache | files_versions | system\ volume\ information
    # Previews, resource forks and files on their way
    | @eadir | \.?@__thumb | @transcode | @tmp | \.@upload_cache | \.wdmc | \.appledouble
    | __macosx | \.temporaryitems | \.spotlight-v100 | \.fseventsd | lost\+found
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Names that an album may have too. Such a folder is known by what the system keeps in it.
SYSTEM_CONTENTS = {
    "recycled": re.compile("INFO2"),  # Windows, on FAT
    "trash": re.compile("info"),  # a Linux desktop
    "playback": re.compile(r"[0-9a-f]{64}\.flac"),  # any data folder of samesong
}


def is_system_folder(folder: Path) -> bool:
    """Whether it holds what a system has deleted, or copies that it made for its own use."""
    if SYSTEM_FOLDER.fullmatch(folder.name):
        return True
    sign = SYSTEM_CONTENTS.get(folder.name.lower())
    try:
        return sign is not None and any(map(sign.fullmatch, os.listdir(folder)))
    except OSError:
        return False  # entering it fails too, and is reported
