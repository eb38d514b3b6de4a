"""python -m actionbench.bench"""

import sys

from actionbench.bench.cli import main

if __name__ == "__main__":
    sys.exit(main())
