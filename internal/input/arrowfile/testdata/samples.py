"""Write one table in each layout and codec of Arrow IPC: python samples.py DIR"""

import sys
from collections.abc import Callable
from pathlib import Path
from random import Random

import pyarrow as pa

TABLE = pa.table(
    {
        "n": pa.array([1, None, 2**64 - 1], pa.uint64()),
        "kind": pa.array(["a", "b", "a"]).dictionary_encode(),
        "tags": pa.array([["longer than twelve bytes"], None, []], pa.large_list(pa.string_view())),
        "none": pa.nulls(3),
        "nones": pa.array([[None], None, []], pa.list_(pa.null())),
    }
)


def large(rows: int) -> pa.Table:
    """One batch with every layout that is read in slices, and a few rows that are far longer than the others."""
    random = Random(1)

    def text() -> str:
        return str(random.random()) * random.choice([0, 1, 1, 3])

    def column(kind: pa.DataType, value: Callable[[], object]) -> pa.Array:
        return pa.array([None if random.random() < 0.2 else value() for _ in range(rows)], kind)

    def texts() -> list[str]:
        return [text() for _ in range(random.randrange(4))]

    pair = pa.struct([("flag", pa.bool_()), ("text", pa.large_string())])
    return pa.table(
        {
            "row": pa.array(range(rows), pa.int32()),
            "skewed": ["x" * 20_000 * (rows // 2 < row < rows // 2 + 70) for row in range(rows)],
            "none": pa.nulls(rows),
            "price": column(pa.decimal128(20, 2), lambda: random.randrange(10**9)),
            "id": column(pa.binary(16), lambda: random.randbytes(16)).cast(pa.uuid()),
            "kind": column(pa.string(), lambda: random.choice("abc")).dictionary_encode(),
            "view": column(pa.string_view(), text),
            "views": column(pa.large_list(pa.string_view()), texts),
            "never": column(pa.list_(pa.string()), list),
            "pairs": column(pa.list_(pair, 2), lambda: [{"flag": random.random() < 0.5, "text": text()}, None]),
            "map": column(pa.map_(pa.int8(), pa.list_(pa.string())), lambda: [(1, texts()), (2, None)]),
        }
    )


if __name__ == "__main__":
    for layout, new_writer in {"file": pa.ipc.new_file, "stream": pa.ipc.new_stream}.items():
        for codec in (None, "lz4", "zstd"):
            path = Path(sys.argv[1]) / f"{layout}-{codec}"
            with new_writer(path, TABLE.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
                writer.write_table(TABLE, max_chunksize=2)
    for codec in (None, "lz4", "zstd"):
        table, options = large(4001), pa.ipc.IpcWriteOptions(compression=codec)
        with pa.ipc.new_file(Path(sys.argv[1]) / f"large-{codec}", table.schema, options=options) as writer:
            writer.write_table(table)
            writer.write_table(table.slice(3, 5))
    zeros = pa.repeat(0, 9_000_000)
    past_limits = {
        "long-row": pa.ListArray.from_arrays([0, 1, len(zeros)], zeros),
        "whole-batch": pa.ListViewArray.from_arrays([0], [1], zeros),
        "dictionary": pa.DictionaryArray.from_arrays([0], zeros),
    }
    for name, column in past_limits.items():
        table, options = pa.table({"a": column}), pa.ipc.IpcWriteOptions(compression="zstd")
        with pa.ipc.new_stream(Path(sys.argv[1]) / name, table.schema, options=options) as writer:
            writer.write_table(table)
