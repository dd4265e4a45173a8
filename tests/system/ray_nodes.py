"""A Ray head and a second node, of one CPU each. `ray start` would bind the second to the machine's own address."""

import sys

from ray.cluster_utils import Cluster

if __name__ == "__main__":
    cluster, options = Cluster(), {"num_cpus": 1, "object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}
    cluster.add_node(include_dashboard=False, **options)
    second = cluster.add_node(**options)
    print("ready", cluster.address, second.all_processes["raylet"][0].process.pid, flush=True)
    sys.stdin.read()
