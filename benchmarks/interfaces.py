"""Wall-clock times of the commands on a small catalogue.

    python benchmarks/interfaces.py FOLDER [MUSIC...]

FOLDER holds four-minute MP3 files, which are indexed with any further MUSIC and serve as queries.
"""

import sys
import tempfile
from pathlib import Path

from service import command, use_catalogue

SONGS_IN_TWO_HOURS = 30


def main(folder: str, *music: str) -> None:
    files = sorted(Path(folder).glob("*.mp3"))
    with tempfile.TemporaryDirectory() as data:
        use_catalogue(data)
        command("--help", "--help")
        command("index", "index", folder, *music)
        command("index again", "index", folder, *music)
        command("identify", "identify", files[0])
        command(f"identify {len(files)} files", "identify", folder)
        command("compare --plot", "compare", *files[:2], "--plot", Path(data, "a.png"))
        concert = Path(data, "concert.mp3")
        with concert.open("wb") as joined:
            joined.writelines(files[n % len(files)].read_bytes() for n in range(SONGS_IN_TWO_HOURS))
        command("scan of two hours", "scan", concert)
        command("groups", "groups", "--out", Path(data, "groups.csv"))
        command("check", "check")


if __name__ == "__main__":
    main(*sys.argv[1:])
