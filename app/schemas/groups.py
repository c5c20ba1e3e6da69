"""Labels and groups."""

from pydantic import Field

from app.schemas.base import Body, Total, told
from app.schemas.tracks import Track


class Label(Body):
    same_work: bool = told("Whether the two tracks are versions of one work.", True)


class LabelledTrack(Label):
    track: Track = Field(description="The other track.")


class LabelList(Body):
    items: list[LabelledTrack] = Field(description="By the other track's id.")


class Member(Body):
    track: Track = Field(description="A track of the group.")
    duplicate_of: int | None = told("The id of an earlier track of the same recording.", 17)
    confidence: float | None = told("Of its best match in the group; null if only a label.", 0.99)


class Group(Body):
    group: int = told("The lowest track id that the group had when it was made.", 17)
    members: list[Member] = Field(description="By id.")


class GroupPage(Body):
    items: list[Group] = Field(description="By number.")
    total: Total
