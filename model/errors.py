"""Errors whose message is meant for the user. The command and the API each report them once."""

from collections.abc import Iterator
from contextlib import contextmanager


class SamesongError(Exception):
    """Something that the user can put right."""


class AudioError(SamesongError):
    """A file holds no sound that can be used."""


class AudioTooLongError(AudioError):
    """A file decodes to more sound than the limit allows."""


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Put the file's name before the cause of an audio error."""
    try:
        yield
    except AudioError as error:
        raise type(error)(f"{file}: {error}") from error
