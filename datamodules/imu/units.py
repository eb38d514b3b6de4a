"""The units of sensor files, as multiples of the SI unit, by their spelling in letters and digits alone."""

import math
import re
import unicodedata

GRAVITY = 9.80665

ACCELERATION = {
    **dict.fromkeys(("ms2", "mss", "mps2", "msec2"), 1.0),
    **dict.fromkeys(("g", "gs"), GRAVITY),
    **dict.fromkeys(("mg", "millig"), GRAVITY / 1000),
}
ROTATION = {
    **dict.fromkeys(("rads", "rads1", "radsec", "radps", "rad"), 1.0),
    **dict.fromkeys(("degs", "degs1", "degsec", "degps", "degreess", "deg", "dps"), math.pi / 180),
    "mdps": math.pi / 180_000,
}
MAGNETIC = dict.fromkeys(("t", "mt", "ut", "nt", "g", "mg", "gauss", "au"), 1.0)  # Only its direction is used.
TIME = {
    **dict.fromkeys(("min", "minutes"), 60.0),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "millisec", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "usec", "micros", "microsec", "microsecond", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nsec", "nanos", "nanosec", "nanosecond", "nanoseconds"), 1e-9),
    "100us": 1e-4,
}


def spelt(unit: str) -> str:
    """As in the settings, where they have it."""
    for scales, names in ((ACCELERATION, ("m/s2", "g")), (ROTATION, ("rad/s", "deg/s"))):
        for name in names:
            if scales.get(plain(unit)) == scales[plain(name)]:
                return name
    return unit


def plain(text: str) -> str:
    """`m/s²` becomes ms2, and `Acc_X` accx."""
    text = unicodedata.normalize("NFKC", text.replace("°", "deg").replace("º", "deg")).casefold()
    return re.sub(r"[\W_]", "", text.replace("\N{GREEK SMALL LETTER MU}", "u"))
