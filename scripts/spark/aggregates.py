"""The candles and catalogs of a lake, in Spark SQL, by the rules of a store."""

import fcntl
import hashlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import udf

import addresses

SOURCES = ("mat_trade_events", "mat_metadata_events")
# Each is made of the candles of the one before it.
RESOLUTIONS = {"1m": 60, "5m": 300, "1h": 3600, "1d": 86400}

# Rows sort by slot, by position in the block (unknown last), and in call order.
PLACE = """struct(slot, coalesce(transaction_index, 9223372036854775807) AS position,
    signature, execution_index, {within})"""

# An inferred trade sets no price, nor does one whose price may be over 0.1% off because
# its amounts are whole base units.
POOL_TRADES = f"""
SELECT *, CASE
    WHEN evidence <> 'inferred'
        AND try_divide(1D, double(base)) + try_divide(1D, double(quote)) <= 0.001D
    THEN own_price END AS price
FROM (
    SELECT {PLACE.format(within="leg_index")} AS place,
        block_time - pmod(block_time, 60) AS minute,
        pool, base_mint, quote_mint, side, evidence, price AS own_price,
        if(side = 'sell', input_amount, output_amount) AS base,
        if(side = 'sell', output_amount, input_amount) AS quote
    FROM mat_trade_events WHERE block_time IS NOT NULL)
"""

# Nor does a trade set its pair's prices if it is over 1% beyond those of the pools that
# are not thin in its minute.
PAIR_TRADES = """
WITH pools AS (
    SELECT base_mint, quote_mint, minute, min(price) AS low, max(price) AS high,
        double(sum(base)) * double(sum(quote)) AS size
    FROM pool_trades WHERE price IS NOT NULL
    GROUP BY base_mint, quote_mint, minute, pool
), ranges AS (
    SELECT base_mint, quote_mint, minute, min(low) AS low, max(high) AS high
    FROM (
        SELECT *, max(size) OVER (PARTITION BY base_mint, quote_mint, minute) AS largest
        FROM pools)
    WHERE size * 400 >= largest
    GROUP BY base_mint, quote_mint, minute
)
SELECT place, minute, pool, base_mint, quote_mint, side, base, quote,
    if(price > high * 1.01D OR price * 1.01D < low, NULL, price) AS price
FROM pool_trades LEFT JOIN ranges USING (base_mint, quote_mint, minute)
"""

# Each trade as a candle of its own.
TICKS = """(
    SELECT place, pool, minute AS start_time, base_mint, quote_mint,
        price AS open, price AS high, price AS low, price AS close, price AS vwap,
        base AS base_volume, quote AS quote_volume, 1L AS trade_count,
        if(side = 'buy', base, 0) AS buy_base_volume,
        if(side = 'buy', quote, 0) AS buy_quote_volume,
        if(side = 'sell', base, 0) AS sell_base_volume,
        if(side = 'sell', quote, 0) AS sell_quote_volume,
        if(price IS NULL, 0, base) AS priced_base_volume,
        if(price IS NULL, 0, quote) AS priced_quote_volume
    FROM {trades}
)"""

# The mean is folded in order, and kept between its two prices at each step. A plain sum
# of floats would depend on how Spark splits the rows.
VWAP = """aggregate(
    sort_array(
        collect_list(struct({order} AS place, vwap, priced_base_volume AS weight))
        FILTER (WHERE vwap IS NOT NULL)),
    struct(double(NULL) AS vwap, cast(0 AS decimal(38, 0)) AS weight),
    (a, b) -> struct(
        if(a.vwap IS NULL, b.vwap, least(greatest(a.vwap, b.vwap), greatest(
            least(a.vwap, b.vwap),
            (a.vwap * double(a.weight) + b.vwap * double(b.weight))
                / (double(a.weight) + double(b.weight))))) AS vwap,
        cast(a.weight + b.weight AS decimal(38, 0)) AS weight)
).vwap"""

POOLS = """
SELECT pool, last.* FROM (
    SELECT pool, max_by(
        struct(surface, program_id, base_mint, quote_mint),
        struct(slot, signature, execution_index, leg_index)) AS last
    FROM mat_trade_events GROUP BY pool)
"""

PAIRS = "SELECT DISTINCT base_mint, quote_mint FROM mat_trade_events"

# A token is listed if it was traded or named. Most of Metaplex's updates name only the
# metadata account.
TOKENS = f"""
WITH events AS (
    SELECT mint, metadata_account, name, symbol,
        {PLACE.format(within="event_index")} AS place
    FROM mat_metadata_events WHERE name IS NOT NULL OR symbol IS NOT NULL
), tokens AS (
    SELECT mint, max(decimals) AS decimals, max(program_id) AS program_id,
        metadata_account_of(mint) AS metadata_account
    FROM (
        SELECT inline(array(
            struct(input_mint AS mint, input_decimals AS decimals,
                input_program_id AS program_id),
            struct(output_mint AS mint, output_decimals AS decimals,
                output_program_id AS program_id)))
        FROM mat_trade_events
        UNION ALL SELECT mint, NULL, NULL FROM events WHERE mint IS NOT NULL)
    GROUP BY mint
), names AS (
    SELECT mint,
        max_by(name, place) FILTER (WHERE name IS NOT NULL) AS name,
        max_by(symbol, place) FILTER (WHERE symbol IS NOT NULL) AS symbol
    FROM (
        SELECT mint, name, symbol, place FROM events WHERE mint IS NOT NULL
        UNION ALL
        SELECT tokens.mint, name, symbol, place
        FROM events JOIN tokens USING (metadata_account) WHERE events.mint IS NULL)
    GROUP BY mint
)
SELECT mint, decimals, program_id, name, symbol, metadata_account
FROM tokens LEFT JOIN names USING (mint)
"""


def roll_up(parts: str, order: str, resolution: str, by_pool: bool = False) -> str:
    """The candles that the rows of `parts` make up, taken in `order`."""
    start = f"start_time - pmod(start_time, {RESOLUTIONS[resolution]})"
    pool = "pool," if by_pool else ""

    def total(*names: str) -> str:
        return ", ".join(f"cast(sum({n}) AS decimal(38, 0)) AS {n}" for n in names)

    sides = ("buy", "sell", "priced")
    volumes = [f"{side}_{of}_volume" for side in sides for of in ("base", "quote")]
    return f"""
        SELECT {pool} {start} AS start_time, '{resolution}' AS resolution,
            base_mint, quote_mint,
            min_by(open, {order}) FILTER (WHERE open IS NOT NULL) AS open,
            max(high) AS high, min(low) AS low,
            max_by(close, {order}) FILTER (WHERE close IS NOT NULL) AS close,
            {total("base_volume", "quote_volume")}, sum(trade_count) AS trade_count,
            {VWAP.format(order=order)} AS vwap, {total(*volumes)}
        FROM {parts} GROUP BY {pool} {start}, base_mint, quote_mint
    """


def tables(spark: SparkSession) -> Iterator[tuple[str, DataFrame]]:
    """Each aggregate, given a view for each of `SOURCES`."""
    spark.sql(POOL_TRADES).createOrReplaceTempView("pool_trades")
    spark.sql(PAIR_TRADES).createOrReplaceTempView("pair_trades")
    parts, order = TICKS.format(trades="pair_trades"), "place"
    for resolution in RESOLUTIONS:
        candles = spark.sql(roll_up(parts, order, resolution))
        parts, order = f"candles_{resolution}", "start_time"
        candles.createOrReplaceTempView(parts)
    pairs = " UNION ALL ".join(f"SELECT * FROM candles_{r}" for r in RESOLUTIONS)
    yield "agg_pair_candles", spark.sql(pairs)
    ticks = TICKS.format(trades="pool_trades")
    yield "agg_pool_candles", spark.sql(roll_up(ticks, "place", "1m", by_pool=True))
    yield "catalog_pools", spark.sql(POOLS)
    yield "catalog_pairs", spark.sql(PAIRS)
    spark.sparkContext.addPyFile(addresses.__file__)
    function = udf(addresses.metadata_account, "string", useArrow=False)
    spark.udf.register("metadata_account_of", function)
    yield "catalog_tokens", spark.sql(TOKENS)


def build(spark: SparkSession, lake: Path) -> list[str]:
    """Builds the aggregates that are out of date, and gives their names."""
    scratch = lake / "_lake" / "spark"
    scratch.mkdir(exist_ok=True)
    with (scratch / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # A file's name has its hash, so the names stand for all the rows.
        digest = hashlib.sha256(Path(__file__).read_bytes())
        for source in SOURCES:
            files = sorted((lake / source).glob("*/*.parquet"))
            digest.update(" ".join(file.name for file in files).encode())
            # The empty file has today's columns, which older files may lack.
            empty = next(file for file in files if file.name.startswith("empty-"))
            reader = spark.read.schema(spark.read.parquet(f"file:{empty}").schema)
            reader.parquet(f"file:{lake / source}").createOrReplaceTempView(source)
        stamp = digest.hexdigest()[:24]

        built = []
        for name, rows in tables(spark):
            if not any((lake / name).glob(f"{stamp}-*.parquet")):
                rows.write.parquet(
                    f"file:{scratch / name}", mode="overwrite", compression="zstd"
                )
                publish(scratch / name, lake / name, stamp)
                built.append(name)
        return built


def publish(draft: Path, folder: Path, stamp: str) -> None:
    """Puts Spark's output in the place of `folder`, which never has a mix of the two."""
    for number, file in enumerate(sorted(draft.glob("*.parquet"))):
        file.rename(draft / f"{stamp}-{number}.parquet")
    for marker in [*draft.glob(".*.crc"), *draft.glob("_SUCCESS")]:
        marker.unlink()
    old = draft.with_suffix(".old")
    shutil.rmtree(old, ignore_errors=True)
    if folder.exists():
        folder.rename(old)
    draft.rename(folder)
    shutil.rmtree(old, ignore_errors=True)
