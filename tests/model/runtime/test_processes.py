import sys

from tests.support.service import run

AS_ON_MACOS = """
import sys
from model.runtime.processes import tune_process
real, sys.platform = sys.platform, "darwin"
tune_process()
sys.platform = real

import faiss, psutil, torch
torch.set_num_threads(4)
faiss.omp_set_num_threads(4)
threads = psutil.Process().num_threads()
vectors = torch.randn(2000, 64).sin().numpy()
index = faiss.index_factory(64, "IVF4,Flat")
index.train(vectors)
index.add(vectors)
assert index.search(vectors, 1)[1][:, 0].tolist() == list(range(2000))
print(psutil.Process().num_threads() - threads)
"""


def test_on_macos_faiss_and_torch_start_no_team_of_threads():
    assert run(sys.executable, "-c", AS_ON_MACOS).stdout == "0\n"
