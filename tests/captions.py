import re


def plain(caption):
    """A caption without the marks that colour it."""
    return re.sub("[\x01-\x05]", "", caption)
