"""The command line."""

import io
import os
import re
import signal
import sys
import threading
from collections.abc import Sequence

from actionbench.bench.cli import commands
from actionbench.bench.cli.parser import build_parser
from actionbench.bench.console import take_over_output
from actionbench.datamodules.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] in (["leaderboard"], ["compare"]):  # They take it as `run` does.
        words = [re.sub("^rank_by=", "--rank-by=", word) for word in words]
    arguments, rest = parser.parse_known_args(words)
    if rest and ("overrides" not in arguments or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    arguments.overrides = rest
    take_over_output()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name need not be valid text.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        return getattr(commands, f"{arguments.command}_command")(arguments) or 0
    except (InputError, OSError) as error:
        if os.environ.get("ACTIONBENCH_TRACEBACK"):
            raise
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nInterrupted. The same command continues from here.", file=sys.stderr)
        if any(thread.name.startswith("actionbench") for thread in threading.enumerate()):
            os._exit(130)  # Python would wait for a thread that may be deep in an hour of video.
        return 130
