"""How often and how long each work was used."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import FileResponse

from app.exports.reports import Table, write_report
from app.http.dependencies import HEAVY, READER, Days, GuardedRoute, Limit, Offset, OpenCatalogue
from app.http.downloads import Csv, Xlsx
from app.schemas.usage import PlayPage, StretchPage, Usage
from indexer.scans.usage import plays, unknown, works
from indexer.scans.usage.reading import extent, snapshot
from indexer.storage.metadata import MAX_TEXT, clean_text
from indexer.storage.tracks import LARGEST_ID

router = APIRouter(tags=["report"], dependencies=[READER], route_class=GuardedRoute)


def _folder() -> Iterator[Path]:
    with TemporaryDirectory() as folder:  # lasts until the answer has been sent
        yield Path(folder)


Folder = Annotated[Path, Depends(_folder)]
By = Annotated[works.By, Query(description="The length of a row's period.")]


@router.get("/report")
def report(
    catalogue: OpenCatalogue, period: Days, by: By = "total", limit: Limit = 100, offset: Offset = 0
) -> Usage:
    """Plays and seconds for each work and period, from the finds of the kept scans that count."""
    with snapshot(catalogue.database) as session:
        page, count, seconds = works.page(session, period, by, limit, offset)
        return Usage(**vars(page), **vars(extent(session, period)), plays=count, seconds=seconds)


@router.get("/report/plays")
def report_plays(
    catalogue: OpenCatalogue,
    period: Days,
    work_id: Annotated[str, Query(max_length=MAX_TEXT, description="Only this work's.")] = "",
    track_id: Annotated[
        int | None, Query(ge=1, le=LARGEST_ID, description="Only this track's, if it has no work.")
    ] = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> PlayPage:
    """The rows behind the report."""
    with snapshot(catalogue.database) as session:
        page = plays.page(session, period, clean_text(work_id), track_id, limit, offset)
        return PlayPage.model_validate(page)


@router.get("/report/unknown")
def report_unknown_music(
    catalogue: OpenCatalogue, period: Days, limit: Limit = 100, offset: Offset = 0
) -> StretchPage:
    """The music in which no find counts."""
    with snapshot(catalogue.database) as session:
        return StretchPage.model_validate(unknown.page(session, period, limit, offset))


@router.get("/report.csv", response_class=Csv, dependencies=[HEAVY])
def report_as_csv(
    catalogue: OpenCatalogue,
    folder: Folder,
    period: Days,
    by: By = "total",
    table: Annotated[Table, Query(description="Which of the three tables.")] = "works",
) -> Response:
    """One table of the report."""
    write_report(catalogue.database, period, path := folder / f"report-{table}.csv", by, table)
    return FileResponse(path, media_type=Csv.media_type, filename=path.name)


@router.get("/report.xlsx", response_class=Xlsx, dependencies=[HEAVY])
def report_as_workbook(
    catalogue: OpenCatalogue, folder: Folder, period: Days, by: By = "total"
) -> Response:
    """The report, with a sheet for the works, one for the plays and one for the unknown music."""
    write_report(catalogue.database, period, path := folder / "report.xlsx", by)
    return FileResponse(path, media_type=Xlsx.media_type, filename=path.name)
