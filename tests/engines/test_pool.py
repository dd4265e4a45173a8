import os

import pytest

from finlake.engines.pool import placement, ray_pool
from finlake.errors import FinlakeError
from finlake.schemas.settings import RaySettings


@pytest.mark.parametrize(
    ("nodes", "settings", "expected"),
    [
        ([{"CPU": 2}], {}, (1, {"num_cpus": 2})),
        ([{"CPU": 16}, {"CPU": 6}], {}, (5, {"num_cpus": 4})),
        ([{"CPU": 2}], {"actors": 8}, (2, {"num_cpus": 1})),
        ([{"CPU": 8}, {"CPU": 8, "GPU": 2}], {}, (2, {"num_gpus": 1, "num_cpus": 4})),
        ([{"CPU": 8, "GPU": 2}], {"actors": 3}, (3, {"num_gpus": 0.5, "num_cpus": 2})),
    ],
)
def test_one_actor_a_gpu_or_else_cpu_threads(nodes, settings, expected):
    assert placement(nodes, RaySettings(**settings)) == expected


def test_fits_share_a_process_and_outlive_one_death_or_a_failure(tmp_path):
    def note(path, fatal_try):
        with path.open("a") as file:
            print(os.getpid(), file=file)
        if len(path.read_text().split()) == fatal_try:
            os._exit(1)

    path = tmp_path / "processes"
    with ray_pool(RaySettings(), verbose=False) as pool:
        if "num_gpus" in pool.resources:
            pytest.skip("on a GPU, each fit has its own process")
        for _ in range(3):
            pool.call(note, path, 3)
        first, second, died, revived = path.read_text().split()
        assert first == second == died != revived
        with pytest.raises(FinlakeError, match="fitting failed: ValueError"):
            pool.call(int, "x")
        pool.call(note, path, 0)
