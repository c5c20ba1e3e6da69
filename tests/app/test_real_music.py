import json
import sys

import numpy as np
import pytest

from tests.support.service import post_file, run, samesong, server


def test_covers80_through_the_server_and_through_evaluate(shared):
    folder = shared / "covers80-dev"
    files = sorted(folder.glob("*/*.mp3"))
    work_of = {file.name: file.parent.name for file in files}
    run(sys.executable, "-m", "indexer", folder)
    ranks = []
    with server("--no-jobs") as client:
        for file in files:
            candidates = post_file(client, "/identify?limit=100", file).json()["candidates"]
            names = [
                c["track"]["filename"] for c in candidates if c["track"]["filename"] != file.name
            ]
            ranks.append(1 + [work_of[name] for name in names].index(file.parent.name))

    printed = json.loads(samesong("evaluate", folder, "--json").stdout)

    assert np.mean(1 / np.array(ranks)) >= 0.94
    assert printed["map"] == pytest.approx(np.mean(1 / np.array(ranks)))
    assert printed["mr1"] == pytest.approx(np.mean(ranks))
