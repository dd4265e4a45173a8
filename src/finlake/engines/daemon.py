"""The daemon that embedded Spark forks its Python workers from. It drops jars from `sys.path` and puts zips last.

Spark puts a jar and zipped copies of pyspark and py4j first on the path. Each worker would compile those sources again,
and each task would re-read the archives' listings, which takes longer than most small tasks do. The
libraries that every worker needs are imported here, once.
"""

import importlib
import runpy
import sys

if __name__ == "__main__":
    sys.path[:] = sorted(
        (each for each in sys.path if not each.endswith(".jar")), key=lambda each: each.endswith(".zip")
    )
    sys.path_importer_cache.clear()
    importlib.import_module("finlake.jobs.common.arrow")
    importlib.import_module("pandas")  # Arrow imports it to convert any Python list
    runpy.run_module("pyspark.daemon", run_name="__main__", alter_sys=True)
