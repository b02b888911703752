"""Runs the Spark job on a cluster of two executors, and kills one."""

import os
import shlex
import subprocess
import sys
import tempfile
import threading
import unittest
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import fixtures
from fixtures import BINARY, CORPUS, REPOSITORY, kb_sol

AGGREGATES = [
    "agg_pair_candles",
    "agg_pool_candles",
    "catalog_pools",
    "catalog_pairs",
    "catalog_tokens",
]
SMALL = (
    "--driver-memory 600m --conf spark.executor.memory=500m"
    " --conf spark.sql.shuffle.partitions=2 --conf spark.sql.codegen.wholeStage=false"
    " --conf spark.sql.codegen.factoryMode=NO_CODEGEN"
)
# These processes are too short-lived to gain from the optimizing compiler.
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


class Spark(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.lake = self.folder / "lake"
        self.environment = {
            **os.environ,
            "KB_SOL_SPARK_VENV": sys.prefix,
            "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
            "PYTHONPATH": str(REPOSITORY / "scripts/spark"),
            "JAVA_TOOL_OPTIONS": QUICK_START,
            "no_proxy": "127.0.0.1",
        }

    def run_here(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        ran = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=900,
            check=False,
        )
        self.assertEqual(ran.returncode, 0, ran.stdout + ran.stderr)
        return ran

    def serve_folder(self) -> str:
        handler = partial(SimpleHTTPRequestHandler, directory=str(self.folder))
        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def test_a_cluster_that_loses_an_executor_writes_what_one_process_does(
        self,
    ) -> None:
        # The files overlap, and share partitions.
        ranges = {
            "doomed": range(120),
            "second": range(90, 200),
            "served": range(180, 300),
        }
        swaps = [
            fixtures.write_swaps(self.folder / f"{name}.jsonl", numbers)
            for name, numbers in ranges.items()
        ]
        real = sorted((CORPUS / "markets").iterdir()) if CORPUS else []
        (self.folder / "real.jsonl").write_bytes(b"\n".join(map(Path.read_bytes, real)))
        others = [REPOSITORY / "docs/sample.jsonl", self.folder / "real.jsonl"]
        alone, store = self.folder / "alone", self.folder / "store.db"
        kb_sol("lake", "write", "--to", alone, *swaps, *others)
        kb_sol("--database", store, "ingest", *swaps, *others)

        killed, wrapper = self.folder / "killed", self.folder / "kb-sol"
        killer = [sys.executable, Path(__file__).with_name("killer.py").absolute()]
        words = map(str, [*killer, killed, BINARY.absolute()])
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        wrapper.chmod(0o755)
        cluster = f"--master local-cluster[2,1,512] {SMALL}"
        session = REPOSITORY / "scripts/lake-tests/session.py"
        self.environment["KB_SOL_SPARK_OPTIONS"] = f"{cluster} {session}"
        job: list[str | Path] = [REPOSITORY / "scripts/spark/run", "--to", self.lake]
        ran = self.run_here(
            *job,
            f"--kb-sol={wrapper}",
            "--task-bytes=1",
            *swaps[:2],
            "--part-size=20",
            *others,
            f"{self.serve_folder()}/served.jsonl",
        )
        self.assertTrue(killed.exists())
        self.assertIn("Lost executor", ran.stdout + ran.stderr)

        tables = fixtures.tables_of(alone)
        self.assertCountEqual(fixtures.tables_of(self.lake), tables + AGGREGATES)
        for table in tables:
            rows = fixtures.lake_rows(self.lake, table)
            fixtures.assert_same(table, rows, fixtures.lake_rows(alone, table))
        pairs, pools = (fixtures.in_lake(self.lake, table) for table in AGGREGATES[:2])
        priced = "sum(priced_base_volume)"
        without_strays = pairs.filter("resolution = '1m'").aggregate(priced).fetchall()
        self.assertLess(without_strays, pools.aggregate(priced).fetchall())
        for table in AGGREGATES:
            columns = set(fixtures.in_lake(self.lake, table).columns)
            self.assertEqual(columns, fixtures.store_columns(store, table), table)
            rows = fixtures.lake_rows(self.lake, table)
            self.assertTrue(rows, table)
            fixtures.assert_same(
                table, rows, fixtures.store_rows(store, self.lake, table)
            )
