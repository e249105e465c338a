"""Copy a lake's Parquet files to MinIO, or remove a prefix: python bucket.py upload|remove BUCKET/PREFIX LAKE_DIR

Prints the seconds that it took, without the interpreter's start.
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pyarrow import fs


def main(action: str, prefix: str, lake: Path) -> None:
    store = fs.S3FileSystem(
        endpoint_override=os.environ["S3_ENDPOINT"],
        region=os.environ["AWS_REGION"],
        access_key=os.environ["AWS_ACCESS_KEY_ID"],
        secret_key=os.environ["AWS_SECRET_ACCESS_KEY"],
        allow_delayed_open=True,
    )

    def upload(file: Path) -> None:
        with store.open_output_stream(f"{prefix}/{file.name}") as out:
            out.write(file.read_bytes())

    start = time.perf_counter()
    if action == "remove":
        store.delete_dir_contents(prefix)
    else:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(upload, lake.rglob("*.parquet")))
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
