"""Java's archive of the classes that an embedded Spark loads. With it, a command starts several seconds sooner.

A machine's first small run lists the classes, and its second builds the archive, in finlake's cache folder. So a
container that is used once never pays for one. Java ignores an archive that does not match its jars.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyspark

from finlake.runtime.progress import task
from finlake.store.paths import user_cache, write_whole
from finlake.udfs.document import digest


class ClassArchive:
    def __init__(self, java_home: Path, jars: list[str]) -> None:
        self._java, sparks_jars = java_home / "bin" / "java", Path(pyspark.__file__).parent / "jars"
        parts = [self._java, sparks_jars, *map(Path, jars)]
        # One installation has one archive for each set of jars. An upgrade of any part replaces it.
        self._folder = user_cache() / "classes" / digest(sys.prefix, str(len(jars)))
        name = digest(*(f"{each} {each.stat().st_mtime_ns}" for each in parts))
        self._archive, self._list = self._folder / f"{name}.jsa", self._folder / f"{name}.txt"

    @property
    def java_options(self) -> str:
        return _option("SharedArchiveFile", self._archive) if self._archive.exists() else ""

    @contextmanager
    def listing(self, scratch: Path) -> Iterator[str]:
        """Wraps the life of a JVM, and gives its options."""
        if self._archive.exists() or self._list.exists():
            yield self.java_options
            return
        yield _option("DumpLoadedClassList", listed := scratch / "classes.txt")
        with suppress(OSError):  # the cache may be read-only, or the user's own options may have replaced these
            classes = listed.read_bytes()
            for outdated in self._folder.glob("*"):
                outdated.unlink(missing_ok=True)
            write_whole(self._list, classes)

    @contextmanager
    def building(self, class_path: str) -> Iterator[None]:
        """Build the archive beside the wrapped work, if the classes have been listed."""
        try:
            listed = self._list.rename(self._list.with_suffix(".taken"))  # so that only one process builds it
        except OSError:
            listed = None
        if not listed:
            yield
            return
        draft = self._archive.with_suffix(".draft")
        files = f"-XX:SharedClassListFile={listed}", f"-XX:SharedArchiveFile={draft}"
        command = [str(self._java), "-Xshare:dump", *files, "-cp", class_path]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as java:
            try:
                yield
                with task("Archiving Java's classes, once, for faster starts"):
                    if java.wait() == 0 and draft.exists():
                        draft.replace(self._archive)
            finally:
                java.kill()


def _option(name: str, path: Path) -> str:
    return json.dumps(f"-XX:{name}={path}", ensure_ascii=False)  # Spark reads quotes and backslashes as JSON does
