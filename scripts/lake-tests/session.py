"""Stands before job.py on spark-submit's command line, so that one session does all.

It runs the job on ./lake, builds its aggregates again, and runs the manual's queries.
"""

import sys
from pathlib import Path

from pyspark.sql import SparkSession

import aggregates
import fixtures
import job

plan = job.plan_of(sys.argv[2:])
with SparkSession.builder.getOrCreate() as spark:
    assert job.run(spark, plan) == 0
    assert aggregates.build(spark, Path("lake").absolute()) == []
    for query in fixtures.documented_queries("Spark"):
        assert spark.sql(query).collect(), query
