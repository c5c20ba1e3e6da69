"""Scan files on this machine. Each is kept in one transaction, so a run can be killed."""

import datetime as dt
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.ingest.finding.discovery import canonical
from indexer.scans import keeping
from indexer.scans.keeping import Filing, decode_programme, known_scan
from indexer.scans.records import Record, delete_scan, get_scan, read_record
from indexer.storage.tables.scans import Scan, ScannedFile
from model.audio.decoding import Audio
from model.errors import AudioError, naming
from model.runtime.processes import ahead
from model.runtime.progress import Progress, Report, quietly


@dataclass(frozen=True)
class Outcome:
    file: Path
    state: Literal["scanned", "skipped", "failed"]
    record: Record | None = None
    error: AudioError | None = None


@dataclass(frozen=True)
class _Reading:
    file: Path
    filing: Filing
    stamp: ScannedFile = field(default_factory=ScannedFile)
    audio: Audio | None = None  # None if the file is as it was when it was scanned
    error: AudioError | None = None


def scan_file(
    catalogue: Catalogue,
    path: Path,
    name: str | None = None,
    date: dt.date | None = None,
    keep: bool = True,
) -> Record:
    (outcome,) = scan_files(catalogue, [path], Filing(name, date, keep), refresh=True)
    with naming(path):
        if outcome.error:
            raise outcome.error
    assert outcome.record
    return outcome.record


def scan_files(
    catalogue: Catalogue,
    files: Sequence[Path],
    filing: Filing,
    report: Report = quietly,
    refresh: bool = False,
) -> Iterator[Outcome]:
    """Known audio is skipped. With `refresh`, it is checked again if the catalogue has changed."""
    report(Progress("files", 0, len(files)))
    with ThreadPoolExecutor(1) as pool:  # the next file is decoded while this one is searched
        started = (pool.submit(_read, catalogue, file, filing) for file in files)
        for done, task in enumerate(ahead(started, 1), 1):
            reading = task.result()
            if reading.error:
                yield Outcome(reading.file, "failed", error=reading.error)
            else:
                yield _scan(catalogue, reading, refresh, report)
            report(Progress("files", done, len(files)))


def _read(catalogue: Catalogue, file: Path, filing: Filing) -> _Reading:
    try:
        stat = file.stat()
    except OSError as error:
        return _Reading(file, filing, error=AudioError(f"cannot be read: {error.strerror}"))
    date = filing.date or dt.date.fromtimestamp(stat.st_mtime)
    filing = replace(filing, name=filing.name or file.name, date=date)
    path = os.fsencode(canonical(file))
    with catalogue.database.reading() as session:
        seen = session.get(ScannedFile, path)
        if seen and (seen.size, seen.modified_ns) == (stat.st_size, stat.st_mtime_ns):
            digest = get_scan(session, seen.scan_id).audio_digest
            if scan := known_scan(session, digest, filing):
                return _Reading(file, filing, ScannedFile(scan_id=scan.id))
    stamp = ScannedFile(path=path, size=stat.st_size, modified_ns=stat.st_mtime_ns)
    try:
        return _Reading(file, filing, stamp, decode_programme(catalogue, file, filing.keep))
    except AudioError as error:
        return _Reading(file, filing, error=error)


def _scan(catalogue: Catalogue, reading: _Reading, refresh: bool, report: Report) -> Outcome:
    scan_id = reading.stamp.scan_id
    if audio := reading.audio:
        with catalogue.database.writing() as session:
            known = known_scan(session, audio.digest, reading.filing)
            scan_id = _stamp(session, reading, known) if known else scan_id
        if not known:
            return _scan_new(catalogue, reading, audio, report)
    with catalogue.database.reading() as session:
        record = read_record(session, scan_id)
        is_stale = record.scan.checked_against != keeping.catalogue_mark(session)
    if record.scan.checked_at and not (refresh and is_stale):
        return Outcome(reading.file, "skipped", record)
    keeping.recheck(catalogue, scan_id, report)
    with catalogue.database.reading() as session:
        return Outcome(reading.file, "scanned", read_record(session, scan_id))


def _scan_new(catalogue: Catalogue, reading: _Reading, audio: Audio, report: Report) -> Outcome:
    result, filing = keeping.search(catalogue, audio.features, report), reading.filing
    with catalogue.database.writing() as session:
        # Another run may have kept the same audio during the search.
        scan = known_scan(session, audio.digest, filing)
        kept_audio = audio if filing.keep else replace(audio, features={})
        scan = scan or keeping.new_scan(session, kept_audio, filing)
        keeping.finish(session, scan, result)
        _stamp(session, reading, scan)
        session.flush()
        session.expunge_all()  # so that the record is loaded whole, and outlasts the session
        record = read_record(session, scan.id)
        if not filing.keep:
            session.expunge_all()
            delete_scan(session, scan.id)
    return Outcome(reading.file, "scanned", record)


def _stamp(session: Session, reading: _Reading, scan: Scan) -> str:
    if scan.kept:
        reading.stamp.scan_id = scan.id
        session.merge(reading.stamp)
    return scan.id
