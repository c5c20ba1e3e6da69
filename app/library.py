"""What `samesong.open` returns: the functions behind the commands and the routes."""

import datetime as dt
import io
import os
from pathlib import Path
from typing import Annotated, BinaryIO, Self

from pydantic import BaseModel, Field

from app.exports.reports import write_report
from app.limits import DEFAULT_LIMIT, MOST_CANDIDATES
from app.schemas.indexing import Indexed
from app.schemas.scans import Scan, ScanChanges
from app.schemas.search import Identification, PairVerdict
from indexer import catalogue
from indexer.ingest.paths import gather
from indexer.ingest.run import index_files
from indexer.scans.files import scan_file
from indexer.scans.records import Period
from indexer.scans.usage.works import By
from indexer.search import comparison, queries
from indexer.storage.metadata import validated
from indexer.storage.settings import read_settings
from model.audio.decoding import Audio
from model.errors import SamesongError, naming

Place = str | os.PathLike[str]
Media = Place | bytes | BinaryIO
Day = dt.date | str | None


class _Search(BaseModel):
    limit: Annotated[int, Field(ge=1, le=MOST_CANDIDATES)]
    rerank: Annotated[int | None, Field(ge=0, le=MOST_CANDIDATES)]
    matches_only: bool
    min_confidence: Annotated[float | None, Field(ge=0, le=1)]


class _Report(BaseModel):
    since: dt.date | None
    until: dt.date | None
    by: By


class Catalogue:
    """An open catalogue. Threads may share it, and other processes may use the same folder.

    What is wrong with a file, an id or an argument is raised as a `SamesongError`.
    """

    def __init__(self, data_dir: Place | None = None) -> None:
        settings = read_settings()
        if data_dir is not None:
            settings = settings.model_copy(update={"data_dir": _path(data_dir).absolute()})
        self._catalogue = catalogue.Catalogue(settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the decoder processes and the database's connections."""
        self._catalogue.close()

    def index(
        self,
        *paths: Place,
        manifest: Place | None = None,
        works_from_folders: bool = False,
        prune: bool = False,
    ) -> Indexed:
        """Add files and folders, as `samesong index` does. A bad file is listed, not raised."""
        if not paths and (prune or not manifest):
            raise SamesongError("name a folder or a file to index")
        listed, data_dir = _path(manifest) if manifest else None, self._catalogue.settings.data_dir
        request = gather(list(map(_path, paths)), listed, works_from_folders, data_dir)
        return Indexed.of(index_files(self._catalogue, request, prune), request.notes)

    def identify(
        self,
        file: Media,
        *,
        limit: int = DEFAULT_LIMIT,
        rerank: int | None = None,
        matches_only: bool = False,
        min_confidence: float | None = None,
        path: bool = False,
    ) -> Identification:
        """The tracks that a recording may be, the best first, as `POST /identify` gives them.

        `file` is a path, a file's bytes or an open binary file. `path` adds each alignment's path.
        """
        options = _options(limit, rerank, matches_only, min_confidence)
        answer = queries.identify(self._catalogue, self._decode(file), options)
        return Identification.of(answer, path)

    def versions(
        self,
        track_id: int,
        *,
        limit: int = DEFAULT_LIMIT,
        rerank: int | None = None,
        matches_only: bool = False,
        min_confidence: float | None = None,
        path: bool = False,
    ) -> Identification:
        """The same for a track of the catalogue, which is left out."""
        options = _options(limit, rerank, matches_only, min_confidence)
        answer = queries.versions(self._catalogue, track_id, options)
        return Identification.of(answer, path)

    def compare(self, a: Media, b: Media, *, path: bool = False) -> PairVerdict:
        """Whether two files hold the same song. Key and tempo are those of `a` against `b`."""
        model = self._catalogue.models.active()
        query, track = self._decode(a), self._decode(b, query=False)
        found = comparison.compare(model.name, model.recogniser, query, track)
        return PairVerdict.of(found, path)

    def scan(
        self,
        file: Place,
        *,
        name: str | None = None,
        date: Day = None,
        keep: bool = True,
        path: bool = False,
    ) -> Scan:
        """The timeline of a long recording, as `GET /scans/{id}` gives it.

        It is kept for review and reports under a name and a date: by default those of the file.
        """
        given = validated(ScanChanges, {"name": name, "date": date})
        return Scan.of(scan_file(self._catalogue, _path(file), given.name, given.date, keep), path)

    def report(self, out: Place, *, since: Day = None, until: Day = None, by: By = "total") -> None:
        """Write the plays and seconds of each work to a .csv or .xlsx file."""
        given = validated(_Report, {"since": since, "until": until, "by": by})
        write_report(self._catalogue.database, Period(given.since, given.until), _path(out), by)

    def _decode(self, file: Media, query: bool = True) -> Audio:
        if isinstance(file, str | os.PathLike):
            with naming(place := _path(file)):
                return self._catalogue.decode(place, query=query)
        if isinstance(file, bytes) or not file.seekable():
            file = io.BytesIO(file if isinstance(file, bytes) else file.read())
        return self._catalogue.decode(file, query=query)


def _path(place: Place) -> Path:
    return Path(place).expanduser()


def _options(
    limit: int, rerank: int | None, matches_only: bool, min_confidence: float | None
) -> queries.Options:
    values = (limit, rerank, matches_only, min_confidence)
    given = validated(_Search, dict(zip(_Search.model_fields, values, strict=True)))
    return queries.Options(**dict(given))
