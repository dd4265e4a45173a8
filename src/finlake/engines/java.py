"""Finding a Java that Spark 4 runs on."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

SUPPORTED = ("17", "21")
BUNDLED = Path(sys.prefix) / "jdk"
"""Where `make` installs a JDK if the machine has none."""


def find_java_home() -> Path | None:
    on_path = shutil.which("java")
    candidates = [
        *([Path(os.environ["JAVA_HOME"])] if os.environ.get("JAVA_HOME") else []),
        BUNDLED / "lib" / "jvm",
        *([Path(on_path).resolve().parent.parent] if on_path else []),
        *sorted(Path("/usr/lib/jvm").glob("*")),
        *sorted(Path("/Library/Java/JavaVirtualMachines").glob("*/Contents/Home")),
    ]
    return next((home for home in candidates if _major_version(home) in SUPPORTED), None)


def _major_version(home: Path) -> str | None:
    try:
        reply = subprocess.run([home / "bin" / "java", "-version"], capture_output=True, text=True, check=False)
    except OSError:
        return None
    match = re.search(r'version "(\d+)', reply.stderr)
    return match[1] if match else None
