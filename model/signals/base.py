"""What a signal is: features of a recording, the tracks that they propose, and their evidence."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self

import torch
from torch import Tensor, nn

from model.arrays import Floats, Ints
from model.features import Extractors, Features
from model.signals.passage import Alignment


@dataclass(frozen=True)
class Proposal:
    similarity: float
    rank: int  # from 0; a copy shares the rank of the first track with its recording
    is_copy: bool = False


@dataclass(frozen=True)
class Evidence:
    """What one signal makes of a query and a track."""

    values: dict[str, float] = field(default_factory=dict)  # the calibration weighs these
    presence: float = 1.0  # how far the signal has anything to go by; 0 abstains
    # Whether they share a recording, or None for no opinion. The last opinion stands.
    same_recording: bool | None = None
    certainty: float = 0.0  # of that, on the scale of log odds; it orders such tracks
    can_match: bool = True  # false rules the track out, whatever the other signals say
    # The shared stretches, the best first. Asked for only if the track is shown.
    passages: Callable[[], list[Alignment]] = list


@dataclass(frozen=True)
class Pair:
    """A track that is being compared with the query, and what each signal has said so far."""

    track: int
    proposals: dict[str, Proposal] = field(default_factory=dict)
    evidence: dict[str, Evidence] = field(default_factory=dict)


class Neighbours(NamedTuple):
    """Each (query vectors, neighbours), the nearest first."""

    products: Floats  # -inf where the index had no more to give
    tracks: Ints  # -1 there, and for a track that is left out of the search
    positions: Ints  # the vector's number among its track's entries


class Hits(NamedTuple):
    """One item for each entry of the index that has one of the query's hashes."""

    queries: Ints  # the hash's place among the query's
    tracks: Ints
    values: Ints


class Source(Protocol):
    """The tracks that a query is searched among.

    An index may lag behind: what it names can be gone or changed, so only `read` counts.
    """

    @property
    def size(self) -> int:
        """With any track that is left out."""

    def read(self, kind: str, tracks: Collection[int]) -> dict[int, bytes]:
        """The features of those tracks that have that kind."""

    def nearest(self, signal: "Signal[Any]", vectors: Floats, count: int) -> Neighbours:
        """Up to `count` of the signal's entries for each of the float32 (n, dimensions)."""

    def lookup(self, signal: "Signal[Any]", hashes: Ints, most_hits: int) -> Hits:
        """At most `most_hits`, of the rarer and earlier hashes: the most promising come first."""

    def works(self, tracks: Collection[int]) -> dict[int, str]:
        """The work of each of those tracks that has one."""

    def tracks_of(self, works: Collection[str], besides: Collection[int], count: int) -> list[int]:
        """Up to `count` further tracks of those works."""


class Signal[Query](nn.Module, ABC):
    """One way of telling that two recordings have something in common.

    Features go through three steps. Extractors run on the samples, in the decoders. `encode`
    computes what can still be cut by time, and `describe` what is about a recording as a whole.
    Every number that these or the evidence depend on is in `settings` or among the weights.
    """

    name: ClassVar[str]
    Settings: ClassVar[type[Any]]  # a frozen dataclass
    index: ClassVar[Literal["vectors", "hashes"]] = "vectors"
    ranking_only: ClassVar[tuple[str, ...]] = ()  # values that order tracks, and decide no match
    tied: ClassVar[tuple[str, ...]] = ()  # values that are fitted with one weight for them all
    dimensions: int  # of an index of vectors

    def __init__(self, settings: Any = None) -> None:
        super().__init__()
        self.settings = settings or self.Settings()

    def config(self) -> dict[str, Any]:
        """What a model file holds of the signal, besides its `state_dict`."""
        return asdict(self.settings)

    @classmethod
    def restore(cls, config: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        signal = cls(settings_from(cls.Settings, config))
        signal.load_state_dict(tensors)
        return signal

    @property
    @abstractmethod
    def kinds(self) -> tuple[str, ...]:
        """What is stored of each track. The index is made from the last. See `kind_of`."""

    @abstractmethod
    def extractors(self, query: bool) -> Extractors:
        """A query may get other kinds than those that are stored."""

    def needs_audio(self, stored: Collection[str]) -> bool:
        """Whether a track with these kinds must be decoded again to get the others."""
        return not set(self.kinds).issubset(stored)

    def encode(self, batch: Sequence[Features]) -> None:
        """Add to each recording's features, in memory that does not grow with its length."""

    def describe(self, batch: Sequence[Features]) -> None:
        """Add the rest. Both steps pass over what has their result, or lacks their input."""

    @abstractmethod
    def cut(self, features: Mapping[str, bytes], start: float, end: float) -> Features:
        """The part between these seconds, of each of its kinds that is there and can be cut."""

    @abstractmethod
    def entries(self, data: bytes) -> Floats | Ints:
        """For the index: float32 (n, dimensions), or uint32 (n, 2) of a hash and any value.

        A vector of zeros only holds a place, and is not indexed.
        """

    def thinned(self, vectors: Floats) -> Floats:
        """What stands for a track's or a query's vectors in a compressed index."""
        return vectors

    @abstractmethod
    def prepare(self, features: Mapping[str, bytes]) -> Query | None:
        """Whatever the steps below need of one query. None if it lacks the signal's features."""

    def shortlist_length(self, query: Query) -> int:
        return 20

    @abstractmethod
    def propose(self, query: Query, source: Source, count: int) -> dict[int, Proposal]:
        """About `count` tracks that are worth examining, the best first."""

    @abstractmethod
    def examine(self, query: Query, pairs: Sequence[Pair], source: Source) -> dict[int, Evidence]:
        """Evidence on the tracks that any signal proposed. One that is left out has none."""


def ranked(similarities: Mapping[int, float], count: int) -> dict[int, Proposal]:
    """The best `count` tracks as proposals."""
    best = sorted(similarities, key=lambda track: (-similarities[track], track))[:count]
    return {track: Proposal(float(similarities[track]), rank) for rank, track in enumerate(best)}


def kind_of(layout: str, *makers: Any) -> str:
    """A kind: the name and version of a byte layout, and a digest of what computes the bytes.

    `makers` are modules, tensors, or anything that JSON takes.
    """
    digest = hashlib.sha256()
    for maker in makers:
        for part in maker.state_dict().values() if isinstance(maker, nn.Module) else [maker]:
            if isinstance(part, Tensor):
                digest.update(part.detach().cpu().flatten().view(torch.uint8).numpy().data)
            else:
                digest.update(json.dumps(part, sort_keys=True).encode())
    return f"{layout}-{digest.hexdigest()[:12]}"


def settings_from[S](kind: type[S], config: dict[str, Any]) -> S:
    """JSON has made lists of the tuples."""
    return kind(**{k: tuple(v) if isinstance(v, list) else v for k, v in config.items()})
