"""Stands in for kb-sol on an executor: `killer.py MARKER KB_SOL ARGUMENT...`.

The first time that it is given doomed.jsonl, it lets kb-sol commit some of it. Then it
kills kb-sol, and the executor that it runs under.
"""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path


def own_executor() -> int:
    process = os.getpid()
    while b"CoarseGrainedExecutorBackend" not in proc(process, "cmdline"):
        process = int(proc(process, "stat").rpartition(b")")[2].split()[1])
    return process


def proc(process: int, name: str) -> bytes:
    return Path(f"/proc/{process}/{name}").read_bytes()


def main(marker: Path, command: list[str]) -> None:
    if not command[-1].endswith("doomed.jsonl") or marker.exists():
        os.execv(command[0], command)
    lines = Path(command[-1]).read_bytes().splitlines(keepends=True)
    writer = subprocess.Popen([*command[:-1], "-"], stdin=subprocess.PIPE)
    assert writer.stdin
    writer.stdin.writelines(lines[:50])
    writer.stdin.flush()
    # No other input has a trade in slot 900.
    while not any(marker.parent.glob("lake/mat_trade_events/*/900-*.parquet")):
        assert writer.poll() is None
        time.sleep(0.02)
    marker.touch()
    writer.kill()
    os.kill(own_executor(), signal.SIGKILL)
    time.sleep(60)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
