"""What an indexing run did."""

from typing import Self

from pydantic import Field

from app.schemas.base import Body, told
from indexer.ingest.run import Summary


class Problem(Body):
    path: str = told("The file.", "/music/broken.mp3")
    cause: str = told("What is wrong with it.", "the file is empty")


class Indexed(Body):
    added: int = told("New tracks.", 118)
    replaced: int = told("Tracks whose file now holds other audio.", 1)
    known: int = told("Copies, and moved or re-tagged files.", 2)
    unchanged: int = told("Files that were not read again.", 4031)
    removed: int = told("Tracks that were pruned.", 0)
    failures: list[Problem] = Field(description="Files that were not indexed.")
    warnings: list[Problem] = Field(description="Damage that was passed over.")
    notes: list[str] = told("What else the command would have said.", [])

    @classmethod
    def of(cls, summary: Summary, notes: list[str]) -> Self:
        failures, warnings = (
            [Problem.model_construct(path=str(found.path), cause=found.cause) for found in problems]
            for problems in (summary.failures, summary.warnings)
        )
        counts = {
            name: summary.counts[name] for name in ("added", "replaced", "known", "unchanged")
        }
        return cls(
            **counts,
            removed=summary.removed,
            failures=failures,
            warnings=warnings,
            notes=[*notes, *summary.notes],
        )
