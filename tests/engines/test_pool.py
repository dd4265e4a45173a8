import pytest

from finlake.engines.pool import placement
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
