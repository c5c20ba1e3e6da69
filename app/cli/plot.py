"""The picture of an alignment."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from app.cli.display import RELATIONS, clock
from indexer.search.comparison import Comparison
from model.errors import SamesongError
from model.runtime.files import replacing

FORMATS = ("png", "svg", "pdf", "jpg")


def picture_format(path: Path) -> str:
    if (suffix := path.suffix.lower().lstrip(".")) not in FORMATS:
        raise SamesongError(f"{path}: a picture's name must end in .{', .'.join(FORMATS)}")
    return suffix


def plot_alignment(path: Path, comparison: Comparison, query_name: str, track_name: str) -> None:
    """How alike every two moments are, in the matching key, with the shared passage on top."""
    verdict, similarity = comparison.verdict, comparison.similarity()
    assert verdict.alignment, "a comparison is always aligned"
    figure = Figure((7, 6), 110, layout="constrained")
    axes = figure.subplots()
    height, width = comparison.query.duration_seconds, comparison.track.duration_seconds
    extent = (0, width, 0, height)
    axes.imshow(similarity, "Greys", vmin=0, vmax=5, origin="lower", aspect="auto", extent=extent)
    axes.plot(*verdict.alignment.points().T[::-1], color="#e8590c", linewidth=3, alpha=0.7)
    key, tempo = verdict.alignment.key_shift_semitones, verdict.alignment.tempo_ratio
    axes.set_title(f"{RELATIONS[verdict.relation].capitalize()}: key {key:+d}, tempo {tempo:.2f}")
    for axis, name in ((axes.yaxis, query_name), (axes.xaxis, track_name)):
        axis.set_label_text(name, parse_math=False)
        axis.set_major_formatter(FuncFormatter(lambda seconds, _: clock(seconds)))
    with replacing(path, private=False) as unfinished:
        figure.savefig(unfinished, format=picture_format(path))
