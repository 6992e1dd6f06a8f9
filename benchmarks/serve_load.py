"""`inkdigit serve` beside `Reader.read` and the command line, sharing its cores with the load. Needs Linux.

python benchmarks/serve_load.py [--requests 20000]
"""

import argparse
import asyncio
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import inkdigit

from timing import INKDIGIT, machine, timed

PICTURE = (Path(__file__).parents[1] / "examples/drawing.png").read_bytes()
REQUEST = f"POST /v1/read HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(PICTURE)}\r\n\r\n".encode() + PICTURE
CLIENTS, FILES, SINGLE_REQUESTS = 32, 2_000, 300


async def ask(connection: tuple[asyncio.StreamReader, asyncio.StreamWriter]) -> bool:
    reader, writer = connection
    writer.write(REQUEST)
    head = await reader.readuntil(b"\r\n\r\n")
    return b'"text": "7"' in await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))


async def measure(port: int, server: int, requests: int, command_rate: float) -> None:
    connections = [await asyncio.open_connection("127.0.0.1", port) for _ in range(CLIENTS)]
    reader, direct, served = inkdigit.Reader(), [], []
    for _ in range(SINGLE_REQUESTS):  # in turns, so that a busy spell hits both
        started = time.perf_counter()
        reader.read(PICTURE)
        between = time.perf_counter()
        await ask(connections[0])
        direct.append(between - started)
        served.append(time.perf_counter() - between)
    print(
        f"One picture: Reader.read {1000 * statistics.median(direct):.1f} ms, HTTP "
        f"{1000 * statistics.median(served):.1f} ms"
    )

    async def client(connection: tuple[asyncio.StreamReader, asyncio.StreamWriter], count: int) -> int:
        return sum([not await ask(connection) for _ in range(count)])

    connections = [await asyncio.open_connection("127.0.0.1", port) for _ in range(CLIENTS)]
    count, errors, memory, started = requests // 5 // CLIENTS, 0, [], time.perf_counter()
    for _ in range(5):
        errors += sum(await asyncio.gather(*(client(connection, count) for connection in connections)))
        memory.append(int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{server}/status").read_text())[1]) // 1000)
    rate = 5 * count * CLIENTS / (time.perf_counter() - started)
    print(
        f"{CLIENTS} clients: {rate:.0f} pictures a second, {rate / command_rate:.0%} of the command's "
        f"{command_rate:.0f}"
    )
    print(f"{5 * count * CLIENTS:,} requests, {errors} errors; MB after each fifth: {memory}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=20_000)
    requests = parser.parse_args().requests
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        for index in range(FILES):
            Path(folder, f"{index}.png").write_bytes(PICTURE)
        command_rate = FILES / timed(INKDIGIT, "read", folder, "--format", "jsonl").seconds
    with subprocess.Popen([INKDIGIT, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            asyncio.run(
                measure(int(re.search(r":(\d+)", server.stdout.readline())[1]), server.pid, requests, command_rate)
            )
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
