import pytest
from sqlalchemy import select

from indexer.storage.assignment import assign, new_labels
from indexer.storage.database import Database
from indexer.storage.metadata import from_tags
from indexer.storage.tables.tracks import Track, Work
from indexer.storage.tracks import find_tracks

ISWC, OTHER_ISWC = "T-000.000.001-0", "T-000.000.002-1"


@pytest.fixture
def session(settings):
    database = Database(settings)
    with database.writing() as session:
        yield session
    database.engine.dispose()


def added(session, tags=None, **labels):
    track = Track(tags={}, filename="a.mp3", duration_seconds=1, audio_digest="")
    assign(session, track, labels, tags=from_tags(tags or {}, "a.mp3"))
    session.add(track)
    session.flush()
    return track


def works(session):
    rows = session.execute(select(Work.id, Work.title, Work.iswc, Work.writers))
    return {row.id: tuple(row[1:]) for row in rows}


def test_an_iswc_names_a_work_however_it_is_written(session):
    added(session, work_id="W", iswc=ISWC)
    assert added(session, {"iswc": "ISWC t 0000000010"}).work_id == "W"
    assert added(session, iswc=OTHER_ISWC).work_id == "T0000000021"


def test_a_title_names_a_work_together_with_its_writers(session):
    ids = [added(session, work_title="Hold On", writers=name).work_id for name in "AAB"]
    assert ids == ["Hold On (A)", "Hold On (A)", "Hold On (B)"]


def test_placeholders_and_tagged_titles_make_no_work_but_are_kept(session):
    listed = added(session, iswc="N/A", work_title="Unknown", writers="Ann")
    tagged = added(session, {"work": "Symphony 5", "composer": "Bo", "lyricist": "Cy"})
    assert works(session) == {}
    assert (listed.iswc, tagged.work_title, tagged.writers) == ("N/A", "Symphony 5", "Bo; Cy")
    assert session.scalars(find_tracks("symphony cy")).all() == [tagged.id]

    assign(session, tagged, {"work_id": "W"})
    assert works(session) == {"W": ("Symphony 5", None, "Bo; Cy")}


def test_tags_fill_a_works_gaps_and_labels_overrule(session):
    added(session, {"iswc": ISWC, "work": "Tagged", "composer": "Ann"}, work_id="W", writers="Bo")
    added(session, {"work": "Later", "composer": "Cy"}, work_id="W")
    assert works(session) == {"W": ("Tagged", ISWC, "Bo")}


def test_a_corrected_iswc_moves_the_track_unless_its_row_has_an_id(session):
    row = {"work_id": "W", "iswc": ISWC}
    named, joined = added(session, **row), added(session, iswc=ISWC)
    assign(session, joined, new_labels({"iswc": ISWC}, {"iswc": OTHER_ISWC}))
    assert (named.iswc, joined.work_id) == (ISWC, "T0000000021")

    assign(session, named, new_labels(row, row | {"iswc": "T0000000032"}))
    assert (named.work_id, named.iswc) == ("W", "T0000000032")


def test_a_further_copy_says_nothing_of_another_work(session):
    track = added(session, work_id="W", **{"fields.Label": "A"})
    labels = {"work_id": "X", "writers": "Ann", "fields.Label": "B", "fields.Side": "2"}
    assign(session, track, labels, overrule=False)
    assert (works(session), track.fields) == ({"W": (None,) * 3}, {"Label": "A", "Side": "2"})


def test_only_a_work_that_says_nothing_goes_with_its_last_track(session):
    track = added(session, work_id="mistyped")
    assign(session, track, {"work_id": "W", "writers": "Ann"})
    assign(session, track, {"work_id": None})
    assert works(session) == {"W": (None, None, "Ann")}
