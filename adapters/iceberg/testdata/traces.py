"""Print the endings of the files below a folder that hold a text once decompressed: traces.py FOLDER TEXT"""

import json
import sys
import zlib
from pathlib import Path

import pyarrow.parquet as pq
from pyiceberg.avro.file import AvroFile
from pyiceberg.io.pyarrow import PyArrowFileIO


def contents(path: Path) -> str:
    raw = path.read_bytes()
    if path.suffix == ".parquet":
        return repr((raw, pq.ParquetFile(path).read().to_pylist()))
    if path.suffix == ".avro":
        with AvroFile(PyArrowFileIO().new_input(str(path))) as records:
            return repr((raw, list(records)))
    if raw.startswith(b"\x1f\x8b"):
        return repr(zlib.decompress(raw, wbits=31))
    return repr(raw)


def main(folder: str, text: str) -> None:
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    json.dump(sorted({path.suffix[1:] for path in files if text in contents(path)}), sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
