"""The binary, its input, and the rows of lakes and stores in one form."""

import json
import os
import re
import sqlite3
import struct
import subprocess
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb

REPOSITORY = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("KB_SOL_BINARY", REPOSITORY / "target/debug/kb-sol"))
CORPUS = Path(os.environ["KB_SOL_CORPUS"]) if "KB_SOL_CORPUS" in os.environ else None
# The columns that only mean something inside one store.
STORE_ONLY = {"id", "created_at", "updated_at", "raw_transaction_id", "omitted_tables"}

Rows = Counter[tuple[object, ...]]


def kb_sol(*arguments: str | Path) -> None:
    subprocess.run([BINARY.absolute(), *arguments], check=True, stdout=subprocess.PIPE)


def base58(data: bytes) -> str:
    digits = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
    number, text = int.from_bytes(data, "big"), ""
    while number:
        number, digit = divmod(number, 58)
        text = digits[digit] + text
    return text


def direct_swap(line: str, pool: int, paid: int, received: int) -> Any:
    """The first of the documented swaps, in another pool and with other amounts."""
    line = line.replace('"3000000"', f'"{paid}"').replace(
        '"2000000000"', f'"{received}"'
    )
    swap = json.loads(line)
    message, meta = swap["transaction"]["message"], swap["meta"]
    pool_index = message["instructions"][0]["accounts"][3]
    message["accountKeys"][pool_index] = base58(bytes([pool] * 32))
    # Its event has the old amounts.
    meta["logMessages"] = None
    transfers = meta["innerInstructions"][0]["instructions"]
    for call, amount, decimals in zip(transfers, (paid, received), (6, 9), strict=True):
        call["data"] = base58(struct.pack("<BQB", 12, amount, decimals))
    return swap


def write_swaps(path: Path, numbers: range) -> Path:
    """Swaps of one pair over 30 hours, some with no time or position."""
    direct, routed = (REPOSITORY / "docs/swaps.jsonl").read_text().splitlines()
    with path.open("w") as file:
        for n in numbers:
            result = [
                json.loads(routed),
                direct_swap(direct, 1, 3_000_000 + n * 9973, 2_000_000_000 - n * 7),
                # A thin pool, with dust, with usual prices and with stray ones.
                direct_swap(direct, 2, 700 + n % 11 * 400, 2_000_000),
                json.loads(direct),
            ][n % 4]
            signatures = result["transaction"]["signatures"]
            signatures[0] = signatures[0][:-4] + f"{n:04}".replace("0", "z")
            result["slot"] = 900 + n // 3 * 5
            result["blockTime"] = 1_700_000_000 + n // 3 * (n // 3) * 11 if n else None
            result["transactionIndex"] = 9 - n % 3 if n % 7 else None
            print(json.dumps(result), file=file)
    return path


def tables_of(lake: Path) -> list[str]:
    return sorted(path.name for path in lake.iterdir() if path.name != "_lake")


def in_lake(lake: Path, table: str) -> duckdb.DuckDBPyRelation:
    return duckdb.read_parquet(f"{lake}/{table}/**/*.parquet", hive_partitioning=False)


def lake_rows(lake: Path, table: str) -> Rows:
    relation = in_lake(lake, table)
    return plain(relation.columns, relation.fetchall(), set())


def store_rows(store: Path, lake: Path, table: str) -> Rows:
    """The store's rows of a lake's table, in the order of the lake's columns."""
    relation = in_lake(lake, table)
    kinds = dict(zip(relation.columns, map(str, relation.types), strict=True))
    columns = ", ".join(f'"{name}"' for name in kinds)
    with closing(sqlite3.connect(store)) as connection:
        rows = connection.execute(f"SELECT {columns} FROM kb_sol_{table}")
        # SQLite has lists as JSON, and the largest amounts as digits.
        parsed = {n for n, kind in kinds.items() if "DECIMAL" in kind or "[]" in kind}
        return plain(relation.columns, rows, parsed)


def store_columns(store: Path, table: str) -> set[str]:
    with closing(sqlite3.connect(store)) as connection:
        columns = connection.execute(f"PRAGMA table_info(kb_sol_{table})")
        return {column[1] for column in columns} - STORE_ONLY


def plain(names: list[str], rows: Iterable[Iterable[object]], parsed: set[str]) -> Rows:
    def cell(name: str, value: object) -> object:
        if name in parsed and isinstance(value, str):
            value = json.loads(value) if value.startswith("[") else int(value)
        if isinstance(value, Decimal):
            return int(value)
        return tuple(value) if isinstance(value, list) else value

    return Counter(tuple(map(cell, names, row)) for row in rows)


def assert_same(table: str, found: Rows, expected: Rows) -> None:
    extra, lacking = list(found - expected), list(expected - found)
    assert found == expected, f"{table} has {extra[:2]} and lacks {lacking[:2]}"


def documented_queries(heading: str) -> list[str]:
    """The SQL blocks under a heading of docs/lake.md."""
    text = (REPOSITORY / "docs/lake.md").read_text()
    section = text.split(f"\n### {heading}\n")[1].split("\n#")[0]
    blocks: list[str] = re.findall(r"```sql\n(.*?)```", section, re.DOTALL)
    assert blocks, f"there is no query under {heading}"
    return blocks
