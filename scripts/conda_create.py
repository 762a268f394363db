"""Creates a conda environment on a machine with no conda client. Arguments: PREFIX CHANNEL SPEC..."""

import asyncio
import sys

import rattler


async def create(prefix: str, channel: str, *specs: str) -> None:
    records = await rattler.solve([channel], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(*sys.argv[1:]))
