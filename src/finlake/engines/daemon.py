"""The daemon that embedded Spark forks its Python workers from. It drops jars from `sys.path` and puts zips last.

Spark puts a jar and zipped copies of pyspark and py4j first on the path. Each worker would compile those sources again,
and each task would re-read the archives' listings, which takes longer than most small tasks do.
"""

import runpy
import sys

if __name__ == "__main__":
    sys.path[:] = sorted(
        (each for each in sys.path if not each.endswith(".jar")), key=lambda each: each.endswith(".zip")
    )
    sys.path_importer_cache.clear()
    runpy.run_module("pyspark.daemon", run_name="__main__", alter_sys=True)
