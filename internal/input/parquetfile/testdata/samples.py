"""Write Parquet files of many types, layouts and writers: python samples.py DIR

Those in DIR/same must read as PyArrow reads them. The others have tests of their own.
"""

import random
import sys
import uuid
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq

Maker = Callable[[], Any]
rng = random.Random(1)


def maybe(make: Maker) -> Maker:
    return lambda: None if rng.random() < 0.2 else make()


def many(make: Maker) -> Maker:
    return lambda: [maybe(make)() for _ in range(rng.choice([0, 1, 2, 5]))]


def between(low: int, high: int) -> Maker:
    return lambda: rng.choice([low, high, rng.randint(low, high), rng.randint(low, high)])


def decimal(precision: int, scale: int) -> tuple[pa.DataType, Maker]:
    digits = between(1 - 10**precision, 10**precision - 1)
    return pa.decimal128(precision, scale), lambda: Decimal(f"{digits()}e-{scale}")


def text() -> str:
    return "".join(rng.choices('ab é語"\n\0😀', k=rng.choice([0, 1, 3, 9, 40])))


def moment() -> datetime:
    return datetime(1970, 1, 1) + timedelta(milliseconds=rng.randint(-(10**12), 10**12))


def point() -> dict[str, Any]:
    return {"x": maybe(rng.random)(), "tags": maybe(many(text))()}


POINT = pa.struct([("x", pa.float64()), ("tags", pa.list_(pa.string()))])
COLUMNS: dict[str, tuple[pa.DataType, Maker]] = {
    "bool": (pa.bool_(), lambda: rng.random() < 0.5),
    **{f"i{n}": (getattr(pa, f"int{n}")(), between(-(2 ** (n - 1)), 2 ** (n - 1) - 1)) for n in (8, 16, 32, 64)},
    **{f"u{n}": (getattr(pa, f"uint{n}")(), between(0, 2**n - 1)) for n in (8, 16, 32, 64)},
    "f32": (pa.float32(), lambda: rng.choice([rng.random(), float("nan"), -0.0, float("inf")])),
    "f64": (pa.float64(), lambda: rng.choice([rng.random(), float("nan"), -0.0, 5e-324])),
    **{f"d{p}": decimal(p, s) for p, s in [(4, 0), (9, 2), (18, 6), (38, 18)]},
    "date": (pa.date32(), lambda: date.fromordinal(between(1, date.max.toordinal())())),
    "time_ms": (pa.time32("ms"), lambda: moment().time()),
    "time_ns": (pa.time64("ns"), lambda: rng.choice([time.max, moment().time()])),
    **{f"ts_{unit}": (pa.timestamp(unit), moment) for unit in ("ms", "us", "ns")},
    "text": (pa.string(), text),
    "bytes": (pa.binary(), lambda: rng.randbytes(rng.randint(0, 20))),
    "fixed": (pa.binary(3), lambda: rng.randbytes(3)),
    "nothing": (pa.null(), lambda: None),
    "lists": (pa.list_(pa.list_(pa.int64())), many(many(between(0, 9)))),
    "times": (pa.list_(pa.timestamp("us")), many(moment)),
    "point": (POINT, point),
    "points": (pa.list_(POINT), many(point)),
    "map": (pa.map_(pa.string(), POINT), lambda: [(f"k{i}", maybe(point)()) for i in range(rng.randint(0, 3))]),
}
ENCODINGS = {
    **dict.fromkeys(["i32", "i64", "u64", "date", "ts_us"], "DELTA_BINARY_PACKED"),
    **dict.fromkeys(["f32", "f64", "i16", "d38"], "BYTE_STREAM_SPLIT"),
    **dict.fromkeys(["text", "fixed"], "DELTA_BYTE_ARRAY"),
    "bytes": "DELTA_LENGTH_BYTE_ARRAY",
    "bool": "RLE",
}
FIXED_DELTAS = dict.fromkeys(["d9", "d38"], "DELTA_BYTE_ARRAY")
LAYOUTS: dict[str, dict[str, Any]] = {
    **{codec: {"compression": codec} for codec in ("none", "snappy", "gzip", "brotli", "zstd", "lz4")},
    "small_pages": {"data_page_size": 200, "write_batch_size": 7, "dictionary_pagesize_limit": 300},
    "small_groups": {"row_group_size": 333, "write_page_checksum": True, "write_page_index": True},
    "version_2": {"data_page_version": "2.0", "data_page_size": 3000, "use_dictionary": False},
    "encodings": {"use_dictionary": False, "column_encoding": ENCODINGS, "data_page_size": 5000},
    "old": {"version": "1.0", "use_deprecated_int96_timestamps": True, "use_compliant_nested_type": False},
    "integer_decimals": {"store_decimal_as_integer": True, "store_schema": False},
}


def table(rows: int) -> pa.Table:
    return pa.table({name: pa.array([maybe(make)() for _ in range(rows)], t) for name, (t, make) in COLUMNS.items()})


def write_same(folder: Path) -> None:
    folder.mkdir()
    small, large = table(1100), table(9000)
    for name, layout in LAYOUTS.items():
        pq.write_table(small, folder / f"{name}.parquet", **layout)
    pq.write_table(small, folder / "fixed_deltas.parquet", use_dictionary=False, column_encoding=FIXED_DELTAS)
    pq.write_table(large, folder / "large.parquet", data_page_size=10_000)
    pq.write_table(small.slice(0, 0), folder / "empty.parquet")
    required = pa.schema([pa.field("id", pa.uuid(), False), pa.field("at", pa.timestamp("us", "Asia/Kolkata"), False)])
    columns = [[uuid.UUID(int=i << 70).bytes for i in range(99)], [moment().replace(tzinfo=UTC) for _ in range(99)]]
    pq.write_table(pa.table(columns, schema=required), folder / "required.parquet")
    plain = small.drop_columns(["nothing", "time_ns"])
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.register("t", plain)
    db.sql(f"COPY t TO '{folder}/duckdb.parquet'")
    db.sql(f"COPY t TO '{folder.parent}/duckdb_version_2.parquet' (PARQUET_VERSION v2)")
    polars.DataFrame(plain.drop_columns(["map"])).write_parquet(folder / "polars.parquet")


def main(folder: Path) -> None:
    write_same(folder / "same")
    pq.write_table(table(12), folder / "damage_checked.parquet", compression="none", write_page_checksum=True)
    pq.write_table(table(12), folder / "damage_unchecked.parquet", compression="none", data_page_version="2.0")
    far = pa.array([datetime.min, datetime.max, None, datetime(1969, 12, 31, 23, 59, 59, 999_999)], pa.timestamp("us"))
    pq.write_table(pa.table({"at": far}), folder / "int96_far.parquet", use_deprecated_int96_timestamps=True)
    fine = pa.table({"at": pa.array([[1000], [None, -1]], pa.list_(pa.timestamp("ns")))})
    pq.write_table(fine, folder / "int96_fine.parquet", use_deprecated_int96_timestamps=True)
    wide = pa.array([Decimal("-" + "9" * 48 + ".05")], pa.decimal256(50, 2))
    odd = pa.table([wide, pa.array([b"\xff"]), pa.array([1]), pa.array([2])], names=["wide", "", "Body", "body"])
    pq.write_table(odd, folder / "odd.parquet")
    repeats = pa.DictionaryArray.from_arrays(pa.array([0] * 2000), pa.array(["x" * 100_000]))
    pq.write_table(pa.table({"text": repeats}), folder / "repeats.parquet")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
