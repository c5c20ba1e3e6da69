"""Group an unlabelled catalogue, and count the pairs that are right and wrong.

python benchmarks/groups.py DATASET DISTRACTORS...
"""

import csv
import sys
import tempfile
from itertools import combinations
from pathlib import Path

from service import command, use_catalogue


def main(dataset: str, *distractors: str) -> None:
    works = {file.name: file.parent for file in Path(dataset).glob("*/*")}
    with tempfile.TemporaryDirectory() as data:
        use_catalogue(data)
        command("index", "index", dataset, *distractors)
        command("groups", "groups", "--out", out := Path(data, "groups.csv"))
        rows = list(csv.DictReader(out.read_text().splitlines()))
    pairs = [
        (a["filename"], b["filename"]) for a, b in combinations(rows, 2) if a["group"] == b["group"]
    ]
    wrong = [(a, b) for a, b in pairs if works.get(a, a) != works.get(b, b)]
    print(f"{len(pairs) - len(wrong)} right pairs, {len(wrong)} wrong: {wrong}")


if __name__ == "__main__":
    main(*sys.argv[1:])
