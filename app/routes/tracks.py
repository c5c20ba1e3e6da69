"""List, add, edit and delete tracks."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Query, Response, UploadFile

from app import schemas
from app.access import require_admin, require_reader
from app.dependencies import HEAVY, OpenCatalogue, decode_upload
from indexer import tracks
from indexer.metadata import MAX_TEXT, Metadata
from indexer.store import arrival, store

router = APIRouter(prefix="/tracks", tags=["tracks"])
READER, ADMIN = Depends(require_reader), Depends(require_admin)


class Upload(Metadata):
    """Fields that are left out come from the file's tags."""

    file: UploadFile


class AddedTrack(schemas.Track):
    warnings: list[str] = []  # noqa: RUF012


@router.get("", dependencies=[READER])
def list_tracks(
    catalogue: OpenCatalogue,
    q: Annotated[str, Query(max_length=MAX_TEXT, description="Words that must all occur.")] = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, le=tracks.LARGEST_ID)] = 0,
) -> schemas.TrackPage:
    with catalogue.database.reading() as session:
        items, total = tracks.list_tracks(session, q, limit, offset)
    return schemas.TrackPage.model_validate({"items": items, "total": total})


@router.get("/{track_id}", dependencies=[READER])
def get_track(catalogue: OpenCatalogue, track_id: int) -> schemas.Track:
    with catalogue.database.reading() as session:
        return schemas.Track.model_validate(tracks.get_track(session, track_id))


@router.post("", status_code=201, dependencies=[ADMIN, HEAVY])
def add_track(
    catalogue: OpenCatalogue,
    upload: Annotated[Upload, Form(media_type="multipart/form-data")],
    response: Response,
) -> AddedTrack:
    """Index an upload. If its audio is already there, the answer is 200 with that track."""
    audio = decode_upload(catalogue, upload.file)
    labels = upload.model_dump(exclude={"file"}, exclude_none=True)
    ((track, outcome),) = store(
        catalogue, [arrival(catalogue, audio, upload.file.filename or "", labels)]
    )
    response.status_code = 201 if outcome == "added" else 200
    return AddedTrack.model_validate(track).model_copy(update={"warnings": audio.warnings})


@router.patch("/{track_id}", dependencies=[ADMIN])
def edit_track(catalogue: OpenCatalogue, track_id: int, changes: Metadata) -> schemas.Track:
    """Set the fields that are given. Null clears one."""
    with catalogue.database.writing() as session:
        return schemas.Track.model_validate(tracks.edit_track(session, track_id, changes))


@router.delete("/{track_id}", status_code=204, dependencies=[ADMIN])
def delete_track(catalogue: OpenCatalogue, track_id: int) -> None:
    """Remove a track from the catalogue. Its audio file is not touched."""
    with catalogue.database.writing() as session:
        tracks.delete_track(session, track_id)
