"""Sound in a form that browsers play."""

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from app.http.dependencies import HEAVY, READER, GuardedRoute, Media, OpenCatalogue, upload_name
from indexer.playback import playable_track, playable_upload
from model.errors import naming

router = APIRouter(tags=["playback"], route_class=GuardedRoute)


class Flac(Response):
    media_type = "audio/flac"


@router.get("/tracks/{track_id}/audio", response_class=Flac, dependencies=[READER, HEAVY])
def track_audio(catalogue: OpenCatalogue, track_id: int) -> Response:
    """The track as FLAC, with range requests. 410 if its file is gone or holds other sound."""
    headers = {"Cache-Control": "private, no-cache"}
    return FileResponse(playable_track(catalogue, track_id), 200, headers, Flac.media_type)


@router.post("/playable", response_class=Flac, dependencies=[READER, HEAVY])
def playable(catalogue: OpenCatalogue, file: Media) -> Response:
    """An upload as FLAC, for a browser that cannot play it as it is. Nothing is kept."""
    with naming(upload_name(file)):
        return Flac(playable_upload(catalogue, file.file))
