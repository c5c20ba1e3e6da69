"""Turn a concert, a medley or a broadcast into a timeline of the works that are played."""

from functools import partial

from indexer.catalogue import Catalogue
from indexer.scans.results import Timeline
from indexer.scans.timeline.recording_search import RecordingSearch
from indexer.scans.timeline.sound import Sound
from indexer.scans.timeline.version_search import VersionSearch
from indexer.search.source import CatalogueSource
from model.features import Features
from model.matching.gaps import gaps_between
from model.runtime.progress import Progress, Report, quietly
from model.signals.music.stored_cqt import column_count
from model.signals.peaks.signal import Peaks
from model.units import COLUMN_SECONDS


def scan(catalogue: Catalogue, features: Features, report: Report = quietly) -> Timeline:
    """`features` are a query's, as extracted. A track may be matched more than once."""
    model, features = catalogue.models.active(), dict(features)
    recogniser, seconds = model.recogniser, column_count(features) * COLUMN_SECONDS
    recogniser.encode([features])
    sound = Sound.of(recogniser, features)

    def reached(passes: int, second: float) -> None:
        report(Progress("scanning", round((passes * seconds + second) / 2), round(seconds)))

    with catalogue.database.reading() as session:
        source, recordings = CatalogueSource(session, catalogue.indexes), []
        if peaks := next((s for s in recogniser.signals if isinstance(s, Peaks)), None):
            search = RecordingSearch(recogniser, peaks, features, source)
            recordings = search.plays(seconds, partial(reached, 0))
        rest = VersionSearch(recogniser, features, source, sound, seconds, partial(reached, 1))
        versions, doubtful = rest.plays([play.span for play in recordings])
    plays = sorted(recordings + versions, key=lambda play: play.span)
    return Timeline(
        model.name,
        seconds,
        [play.candidate(seconds) for play in plays],
        gaps_between([play.span for play in plays], seconds, sound.contents),
        [play.candidate(seconds) for play in doubtful],
    )
