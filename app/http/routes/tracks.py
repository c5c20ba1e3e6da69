"""List, add, edit and delete tracks."""

from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile
from pydantic import Field

from app.exports.catalogue import tracks_csv
from app.http.dependencies import (
    ADMIN,
    HEAVY,
    READER,
    GuardedRoute,
    Limit,
    Offset,
    OpenCatalogue,
    Words,
    decode_upload,
)
from app.http.downloads import Csv
from app.schemas.tracks import AddedTrack, Track, TrackPage
from indexer.ingest.uploads import add_upload, remove_track
from indexer.storage import tracks
from indexer.storage.metadata import Metadata

router = APIRouter(prefix="/tracks", tags=["tracks"], route_class=GuardedRoute)


class Upload(Metadata):
    """Fields that are left out come from the file's tags."""

    file: UploadFile = Field(description="An audio or video file, which is kept for playback.")


@router.get("", dependencies=[READER])
def list_tracks(
    catalogue: OpenCatalogue, q: Words = "", limit: Limit = 100, offset: Offset = 0
) -> TrackPage:
    """Page through the catalogue, or search its metadata. Case and accents are ignored."""
    with catalogue.database.reading() as session:
        items, total = tracks.list_tracks(session, q, limit, offset)
    return TrackPage.model_validate({"items": items, "total": total})


@router.get(".csv", response_class=Csv, dependencies=[READER, HEAVY])
def export_tracks(catalogue: OpenCatalogue, q: Words = "") -> Csv:
    """A row for every track that is found, with its work and its free fields."""
    with catalogue.database.reading() as session:
        return Csv("".join(tracks_csv(session, q)))


@router.get("/{track_id}", dependencies=[READER])
def get_track(catalogue: OpenCatalogue, track_id: int) -> Track:
    """One track."""
    with catalogue.database.reading() as session:
        return Track.model_validate(tracks.get_track(session, track_id))


@router.post("", status_code=201, dependencies=[ADMIN, HEAVY])
def add_track(
    catalogue: OpenCatalogue,
    upload: Annotated[Upload, Form(media_type="multipart/form-data")],
    response: Response,
) -> AddedTrack:
    """Index an upload. If its audio is already there, the answer is 200 with that track."""
    audio = decode_upload(catalogue, upload.file, query=False)
    track, outcome = add_upload(
        catalogue, upload.file.file, audio, upload.file.filename or "", upload.labels()
    )
    response.status_code = 201 if outcome == "added" else 200
    return AddedTrack(**dict(Track.model_validate(track)), warnings=audio.warnings)


@router.patch("/{track_id}", dependencies=[ADMIN])
def edit_track(catalogue: OpenCatalogue, track_id: int, changes: Metadata) -> Track:
    """Set the fields that are given. Null clears one. Free fields that are not named stay."""
    with catalogue.database.writing() as session:
        return Track.model_validate(tracks.edit_track(session, track_id, changes))


@router.delete("/{track_id}", status_code=204, dependencies=[ADMIN])
def delete_track(catalogue: OpenCatalogue, track_id: int) -> None:
    """Remove a track. An upload's copy goes with it; a file that was indexed is not touched."""
    remove_track(catalogue, track_id)
