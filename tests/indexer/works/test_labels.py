from indexer.storage.metadata import Metadata
from indexer.storage.tracks import edit_track
from indexer.works.labels import remove_label, set_label, works_of_tracks


def test_labels_and_work_ids_make_the_works_for_training(catalogue):
    with catalogue.database.writing() as session:
        for track_id, work in {1: "a", 2: "a", 3: "a", 4: "b"}.items():
            edit_track(session, track_id, Metadata(work_id=work))
        set_label(session, 3, 1, same_work=False)
        set_label(session, 2, 4, same_work=True)
        set_label(session, 5, 6, same_work=True)
        works = works_of_tracks(session, seen={"b"})
        assert works[1] == works[2] == works[4] == "b"
        assert len({works[1], works[3], works[5]}) == 3
        assert works[5] == works[6]

        for pair in ((1, 3), (4, 2), (6, 5)):
            remove_label(session, *pair)
        assert works_of_tracks(session) == {1: "a", 2: "a", 3: "a", 4: "b"}
