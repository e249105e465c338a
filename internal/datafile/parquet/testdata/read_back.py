"""Check that PyArrow, DuckDB and Polars read the rows of an Arrow stream from a Parquet file."""

import sys

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

path, expected_path = sys.argv[1:]
expected = pa.ipc.open_stream(expected_path).read_all()
db = duckdb.connect(config={"autoinstall_known_extensions": False})
readers = {
    "pyarrow": pq.read_table(path, page_checksum_verification=True),
    "duckdb": db.read_parquet(path)
    .select("* REPLACE (unhex(replace(uuid_p::TEXT, '-', '')) AS uuid_p)")
    .to_arrow_table(),
    "polars": pl.read_parquet(path).to_arrow(),
}


def texts(column, like):
    if isinstance(column.type, pa.BaseExtensionType):
        column = column.combine_chunks().storage
    # repr tells -0 from 0, and makes NaN equal to itself.
    return [repr(value) for value in column.cast(getattr(like, "storage_type", like)).to_pylist()]


for field in expected.schema:
    want = texts(expected[field.name], field.type)
    for reader, table in readers.items():
        if reader == "polars" and "map<" in str(field.type):
            continue  # Polars has no maps
        for row, (a, b) in enumerate(zip(want, texts(table[field.name], field.type), strict=True)):
            assert a == b, f"{reader}: {field.name}, row {row}: wrote {a}, read {b}"
print(*(int(field.metadata[b"PARQUET:field_id"]) for field in readers["pyarrow"].schema))
