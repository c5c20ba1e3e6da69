"""Sound in a form that browsers play."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from fastapi.responses import FileResponse

from app.http.dependencies import HEAVY, READER, GuardedRoute, Media, OpenCatalogue, upload_name
from indexer.playback import playable_track
from model.audio.playable import write_playable
from model.errors import naming
from model.runtime.files import beside

router = APIRouter(tags=["playback"], route_class=GuardedRoute)


class Flac(Response):
    media_type = "audio/flac"


@router.get("/tracks/{track_id}/audio", response_class=Flac, dependencies=[READER, HEAVY])
def track_audio(catalogue: OpenCatalogue, track_id: int) -> Response:
    """The track as FLAC, with range requests. 410 if its file is gone or holds other sound."""
    headers = {"Cache-Control": "private, no-cache"}
    return FileResponse(playable_track(catalogue, track_id), 200, headers, Flac.media_type)


def _scratch(catalogue: OpenCatalogue) -> Iterator[Path]:
    """Deleted once the answer has been sent, or could not be."""
    with beside(catalogue.settings.playback_path("upload")) as path:
        yield path


@router.post("/playable", response_class=Flac, dependencies=[READER, HEAVY])
def playable(
    catalogue: OpenCatalogue, file: Media, flac: Annotated[Path, Depends(_scratch)]
) -> Response:
    """An upload as FLAC, for a browser that cannot play it as it is. Nothing is kept."""
    limit = catalogue.settings.max_duration_seconds
    with naming(upload_name(file)):
        catalogue.decoders.run(write_playable, file.file, limit, flac)
    return FileResponse(flac, media_type=Flac.media_type)
