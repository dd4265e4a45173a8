"""What embedded Spark forks its Python workers from.

Spark puts a jar and zipped copies of pyspark and py4j first on their path. Each worker would compile those sources
anew, and each task would read the archives' listings again, which takes longer than most small tasks do.
"""

import runpy
import sys

if __name__ == "__main__":
    sys.path[:] = sorted(
        (each for each in sys.path if not each.endswith(".jar")), key=lambda each: each.endswith(".zip")
    )
    sys.path_importer_cache.clear()
    runpy.run_module("pyspark.daemon", run_name="__main__", alter_sys=True)
