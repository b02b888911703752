"""Reads lakes back with DuckDB."""

import sqlite3
import tempfile
import unittest
from contextlib import chdir, closing
from pathlib import Path

import duckdb

import fixtures
from fixtures import CORPUS, REPOSITORY, kb_sol


class DuckDb(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.lake, self.store = self.folder / "lake", self.folder / "store.db"
        swaps = fixtures.write_swaps(self.folder / "swaps.jsonl", range(30))
        self.small = [REPOSITORY / "docs/sample.jsonl", swaps]

    def compare(self, inputs: list[Path]) -> dict[str, int]:
        """Checks every table, and gives how many rows each has."""
        kb_sol("--database", self.store, "ingest", *inputs)
        kb_sol("lake", "write", "--documents", "--to", self.lake, *inputs)
        with closing(sqlite3.connect(self.store)) as connection:
            stored = connection.execute(
                "SELECT substr(name, 8) FROM sqlite_schema WHERE type = 'table' AND"
                " (name GLOB 'kb_sol_core_*' OR name GLOB 'kb_sol_*_events')"
            )
            # Keys and logs are read through the views on their narrow tables.
            derived = [name.replace("_rows", "s") for (name,) in stored]
        tables = fixtures.tables_of(self.lake)
        self.assertCountEqual(tables, [*derived, "raw_transactions"])
        for table in derived:
            columns = set(fixtures.in_lake(self.lake, table).columns)
            self.assertEqual(columns, fixtures.store_columns(self.store, table), table)

        counts = {}
        for table in tables:
            rows = fixtures.lake_rows(self.lake, table)
            stored_rows = fixtures.store_rows(self.store, self.lake, table)
            fixtures.assert_same(table, rows, stored_rows)
            counts[table] = rows.total()
        return counts

    def test_every_table_is_the_stores(self) -> None:
        counts = self.compare(self.small)
        self.assertEqual(counts["core_transactions"], 66)
        self.assertGreaterEqual(counts["mat_trade_events"], 30)

    @unittest.skipUnless(CORPUS, "needs KB_SOL_CORPUS")
    def test_every_table_of_the_corpus_is_the_stores(self) -> None:
        assert CORPUS
        counts = self.compare([CORPUS / name for name in ("rpc", "markets", "web3js")])
        self.assertGreater(counts["core_transactions"], 2752)
        self.assertEqual([table for table, count in counts.items() if not count], [])

    def test_the_documented_queries_give_rows(self) -> None:
        kb_sol("lake", "write", "--to", self.lake, *self.small)
        with chdir(self.folder), duckdb.connect() as connection:
            for query in fixtures.documented_queries("DuckDB"):
                self.assertTrue(connection.execute(query).fetchall(), query)
