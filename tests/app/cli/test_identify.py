import json
import os

from tests.support.music import COVERED
from tests.support.service import samesong


def test_a_cold_command_filters_candidates_and_loads_no_library_that_it_does_not_need(
    catalogue, cover
):
    importing = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = samesong("identify", cover, "--json", "--matches-only", env=importing)
    assert [found["track"]["id"] for found in json.loads(done.stdout)["candidates"]] == [COVERED]
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "faiss" in loaded
    slow = {"alembic", "dbos", "fastapi", "huggingface_hub", "matplotlib", "ray"}
    slow |= {"rustpy_xlsxwriter"}
    assert not loaded & {*slow, "scipy.optimize", "scipy.signal", "torch._dynamo"}


def test_the_least_confidence_must_be_a_number(catalogue, cover):
    answer = json.loads(samesong("identify", cover, "--json", "--min-confidence", 0.5).stdout)
    assert [found["track"]["id"] for found in answer["candidates"]] == [COVERED]
    assert "Invalid" in samesong("identify", cover, "--min-confidence", "nan", status=2).stderr
