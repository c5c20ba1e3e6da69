"""The one way in which a track's metadata changes, and with it the work that the track is of.

Labels are what a manifest, a folder's name or an edit says of a track: see `Metadata.labels`.
"""

from typing import Any

from sqlalchemy import exists, or_, select
from sqlalchemy.orm import Session

from indexer.storage.metadata import CREDITS, FREE, search_text, with_fields
from indexer.storage.tables.scans import Find, FoundTrack
from indexer.storage.tables.tracks import Track, Work
from indexer.storage.works import bare_iswc, describe, id_from_title, work_named, work_with_iswc

OWN_FIELDS = ("external_id", "title", "artist", "album", "year", "isrc")
Labels = dict[str, Any]


def new_labels(before: Labels, now: Labels) -> Labels:
    """What is said now that was not said before. News of a work comes with what names the work."""
    news = {name: value for name, value in now.items() if before.get(name) != value}
    if news.keys() & {"work_id", *CREDITS}:
        news |= {name: now[name] for name in ("work_id", *CREDITS) if name in now}
    return news


def assign(
    session: Session,
    track: Track,
    labels: Labels,
    overrule: bool = True,
    tags: Labels | None = None,
) -> None:
    """Take on `tags` where the user has set nothing else, and then `labels`.

    Labels that do not `overrule` only fill what is empty. A new track need not be in the session.
    """
    track.fields, track.credits = track.fields or {}, track.credits or {}
    tagged = {} if tags is None else _retag(track, tags)
    if not overrule:
        labels = _missing(track, labels)
    for name in labels.keys() & OWN_FIELDS:
        setattr(track, name, labels[name])
    free = {name.removeprefix(FREE): text for name, text in labels.items() if name.startswith(FREE)}
    track.fields = with_fields({} if "fields" in labels else track.fields, free)
    _credit(session, track, labels, tagged)
    own = [getattr(track, name) for name in (*OWN_FIELDS, "filename")]
    track.search_text = search_text(*own, *track.credits.values(), *track.fields.values())


def _retag(track: Track, tags: Labels) -> Labels:
    """Returns what the tags newly say of the work."""
    before, track.tags = track.tags, tags
    for name in tags.keys() & OWN_FIELDS:
        if getattr(track, name) == before.get(name):
            setattr(track, name, tags[name])
    return {name: tags[name] for name in tags.keys() & CREDITS if tags[name] != before.get(name)}


def _missing(track: Track, labels: Labels) -> Labels:
    """A further copy's credits do not go to the track's work if they are about another one."""
    present = {name for name in (*OWN_FIELDS, "work_id", *CREDITS) if getattr(track, name)}
    present |= {FREE + name for name in track.fields}
    if track.work and labels.get("work_id") != track.work_id:
        present |= set(CREDITS)
    return {name: value for name, value in labels.items() if name not in present}


def _credit(session: Session, track: Track, labels: Labels, tagged: Labels) -> None:
    """Labels overrule what the work says. Tags, and what the track held, only fill its gaps."""
    said = {name: labels[name] for name in labels.keys() & CREDITS}
    old, held = track.work, tagged | track.credits
    if "work_id" in labels:
        work = work_named(session, labels["work_id"]) if labels["work_id"] else None
    else:
        work = _implied_work(session, old, said, tagged.get("iswc"))
    track.work, track.work_id = work, work.id if work else None
    track.credits = {} if work else with_fields(held, said)
    if work:
        describe(work, {name: held[name] for name in held if not getattr(track, name)} | said)
    if old and old is not work and _adds_nothing(old, work):
        session.flush()
        uses = (exists().where(table.work_id == old.id) for table in (Track, Find, FoundTrack))
        if not session.scalar(select(or_(*uses))):
            session.delete(old)
            session.flush()


def _implied_work(
    session: Session, work: Work | None, said: Labels, tagged_iswc: str | None
) -> Work | None:
    """Without an id, an ISWC names a work, and so does a title with its writers.

    A tag's title does not: the movements of a symphony all have the same one.
    """
    if code := bare_iswc(said.get("iswc") or (None if work else tagged_iswc)):
        if work and work.bare_iswc == code:
            return work
        spare = work if work and not work.bare_iswc else None
        return work_with_iswc(session, code) or spare or work_named(session, code)
    if work and work.id != id_from_title(work.title, work.writers):
        return work
    name = id_from_title(said.get("work_title"), said.get("writers", work and work.writers))
    return work_named(session, name) if name else work


def _adds_nothing(old: Work, new: Work | None) -> bool:
    """Such a work goes with its last track, so that a mistyped id leaves nothing behind."""
    facts = ("title", "bare_iswc" if old.bare_iswc else "iswc", "writers", "fields")
    return all(getattr(old, name) in (None, {}, getattr(new, name, None)) for name in facts)
