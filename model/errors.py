"""Errors whose message is meant for the user. The command and the API each report them once."""


class SamesongError(Exception):
    """Something that the user can put right."""


class AudioError(SamesongError):
    """A file holds no sound that can be used."""


class AudioTooLongError(AudioError):
    """A file decodes to more sound than the limit allows."""
