"""Put the events into MinIO as part_latency.py loads them: python objects.py BUCKET/PREFIX DATA_DIR SCALE"""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs


def objects(data: Path, scale: float) -> Iterator[tuple[str, bytes]]:
    whole = int((data / "events.csv").stat().st_size * scale)
    for folder, count, size in [("csv", 200 * scale, 600_000), ("tiny", 2000 * scale, 1000), ("large", 1, whole)]:
        with (data / "events.csv").open("rb") as events:
            header = events.readline()
            for number in range(int(count)):
                yield f"{folder}/{number:04}.csv", header + events.read(size) + events.readline()
    batches = pq.ParquetFile(data / "events.parquet").iter_batches(25_000)
    for number, batch in zip(range(int(100 * scale)), batches, strict=False):
        content = pa.BufferOutputStream()
        pq.write_table(pa.table(batch), content)
        yield f"parquet/{number:04}.parquet", content.getvalue().to_pybytes()


def main(prefix: str, data: Path, scale: float) -> None:
    store = fs.S3FileSystem(
        endpoint_override=os.environ["S3_ENDPOINT"], region=os.environ["AWS_REGION"], allow_delayed_open=True
    )

    def put(named: tuple[str, bytes]) -> None:
        with store.open_output_stream(f"{prefix}/{named[0]}") as out:
            out.write(named[1])

    with ThreadPoolExecutor(4) as pool:
        for some in batched(objects(data, scale), 32):
            list(pool.map(put, some))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]))
