"""Put a JDK from conda-forge into the virtual environment, unless the machine has one that Spark runs on."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve

from finlake.engines.java import BUNDLED, find_java_home


async def install_jdk() -> None:
    records = await solve(["conda-forge"], ["openjdk 21.*"], virtual_packages=VirtualPackage.detect())
    await install(records, BUNDLED, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    if find_java_home() is None:
        print(f"No Java 17 or 21 was found. Installing OpenJDK 21 into {BUNDLED}", file=sys.stderr)
        asyncio.run(install_jdk())
    if find_java_home() is None:
        sys.exit("The JDK does not run here. Install Java 17 or 21, and set JAVA_HOME.")
