"""Compare Parquet files with what lakeql read from them: python judge.py PARQUET ARROW_STREAM ...

Prints one line for each pair: "same", or the first difference.
"""

import sys
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq


def plain(value: object) -> object:
    """Return a value in a form whose equality tells NaN and the two zeros apart."""
    if isinstance(value, dict):
        return [(name, plain(field)) for name, field in value.items()]
    if isinstance(value, list | tuple):
        return [plain(element) for element in value]
    if isinstance(value, float):
        return repr(value)
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC)
    return value if not isinstance(value, int) or isinstance(value, bool) else Decimal(value)


def compare(parquet: str, stream: str) -> str:
    theirs, ours = pq.ParquetFile(parquet).read(), pa.ipc.open_stream(stream).read_all()
    ours.validate(full=True)
    if (theirs.column_names, theirs.num_rows) != (ours.column_names, ours.num_rows):
        return f"{ours.num_rows} rows of {ours.column_names}, not {theirs.num_rows} of {theirs.column_names}"
    for name in theirs.column_names:
        for row, (want, got) in enumerate(zip(theirs[name].to_pylist(), ours[name].to_pylist(), strict=True)):
            if plain(want) != plain(got):
                return f"row {row} of {name} is {got!r}, not {want!r}"
    return "same"


if __name__ == "__main__":
    for pair in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        print(compare(*pair))
