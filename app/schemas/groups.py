"""Labels and groups."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from app.schemas.base import Body, Total, told
from app.schemas.tracks import Track
from indexer.storage.metadata import Text
from indexer.works import suggestions


class Label(Body):
    same_work: bool = told("Whether the two tracks are versions of one work.", True)


class LabelledTrack(Label):
    track: Track = Field(description="The other track.")


class LabelList(Body):
    items: list[LabelledTrack] = Field(description="By the other track's id.")


class Member(Body):
    track: Track = Field(description="A track of the group.")
    duplicate_of: int | None = told("The id of another track that can take its place.", 17)
    confidence: float | None = told("Of its best match in the group; null if it has none.", 0.99)
    paths: list[str] | None = told(
        "Its files. Null without the admin token.", ["/music/one/01.flac"]
    )


class Group(Body):
    group: int = told("The lowest id of its tracks.", 17)
    work_id: str | None = told("The work that all its tracks have; null while it is open.", "W-17")
    members: list[Member] = Field(description="By id.")

    @classmethod
    def of(cls, found: suggestions.Group, with_paths: bool) -> Self:
        group = cls.model_validate(found)
        for member in group.members:
            member.paths = member.paths if with_paths else None
        return group


class GroupList(Body):
    items: list[Group] = Field(description="Those that stayed, and those that left.")


class GroupPage(Body):
    items: list[Group] = Field(description="By number.")
    total: Total
    made_at: datetime | None = told(
        "When the grouping was made. Null if there is none, or if that is not known.",
        "2027-01-04T12:00:00Z",
    )
    is_stale: bool = told("Whether tracks, labels or the model have changed since.", False)


class Acceptance(BaseModel):
    model_config = ConfigDict(extra="forbid")

    work_id: Text = told("By default the one that they have, or a new one.", "W-17", default=None)


class Merger(Acceptance):
    group: int = told("The id of any track of the other group.", 23)


class Split(Acceptance):
    track_ids: list[int] = told("The tracks that leave. `work_id` is for them.", [23, 24])
