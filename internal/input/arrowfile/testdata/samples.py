"""Write one table in each layout and codec of Arrow IPC: python samples.py DIR"""

import sys
from pathlib import Path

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

if __name__ == "__main__":
    for layout, new_writer in {"file": pa.ipc.new_file, "stream": pa.ipc.new_stream}.items():
        for codec in (None, "lz4", "zstd"):
            path = Path(sys.argv[1]) / f"{layout}-{codec}"
            with new_writer(path, TABLE.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
                writer.write_table(TABLE, max_chunksize=2)
