"""A folder of very short tracks, and what users do to it and to its catalogue."""

import io

from sqlalchemy import select

from indexer.ingest.paths import gather
from indexer.ingest.run import index_files
from indexer.ingest.uploads import add_upload
from indexer.storage.metadata import Metadata
from indexer.storage.tables.works import Label
from indexer.storage.tracks import edit_track
from model.synthetic.tunes import write_wav
from tests.support.media import notes
from tests.support.music import all_tracks, decoded, read_here


def put(path, number, gain=1.0, seconds=4):
    """Every number is another recording, in a file of the same size. A gain is another rip."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_wav(path, gain * notes(number, seconds))


def index(catalogue, *paths, manifest=None, prune=False, works_from_folders=False, **options):
    request = gather(list(paths), manifest, works_from_folders)
    return index_files(catalogue, request, prune, **{"read": read_here} | options)


def upload(catalogue, path, **labels):
    extractors = catalogue.models.active().recogniser.extractors(query=False)
    audio = decoded(path, extractors=extractors)
    return add_upload(catalogue, io.BytesIO(path.read_bytes()), audio, path.name, labels)[0]


def write_manifest(path, columns, *rows):
    path.write_text("\n".join([f"path,{columns}", *rows]))
    return path


def edit(catalogue, track_id, **changes):
    with catalogue.database.writing() as session:
        edit_track(session, track_id, Metadata(**changes))


def label(catalogue, first_id, second_id):
    with catalogue.database.writing() as session:
        session.merge(Label(first_id=first_id, second_id=second_id, same_work=False))


def labelled(catalogue):
    with catalogue.database.reading() as session:
        return {tuple(row) for row in session.execute(select(Label.first_id, Label.second_id))}


def column(catalogue, name):
    return {track_id: getattr(track, name) for track_id, track in all_tracks(catalogue).items()}
