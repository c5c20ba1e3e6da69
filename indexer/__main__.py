"""`python -m indexer`, the same as `samesong index`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # `-m` searches the working folder first, and the user may have a `model` of their own there.
    sys.path.insert(0, str(Path(__file__).parents[1]))

    from indexer.command import main

    main()
