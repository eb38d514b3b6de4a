"""File names as text, and text as file names."""

import re
import unicodedata

from bs4.dammit import UnicodeDammit


def valid_text(text: str) -> str:
    """Old archives hold file names in Latin-1, which Python hands over as text that cannot be written out."""
    if text.isascii():
        return text
    parts = (part.encode("utf-8", "surrogateescape") for part in text.split("/"))
    return "/".join(UnicodeDammit(part, ["utf-8", "cp1252"]).unicode_markup or "" for part in parts)


def as_text(name: object) -> str:
    """Valid text with composed accents, which macOS decomposes in file names."""
    return unicodedata.normalize("NFC", valid_text(str(name)))


def slug(*words: str) -> str:
    """A name that is safe in any file system."""
    return "-".join(re.sub(r"[^A-Za-z0-9_]+", "_", word)[:40] for word in words)
