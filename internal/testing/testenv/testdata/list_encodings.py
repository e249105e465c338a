"""Print the encodings in Parquet files. Fail unless their checksums hold, and catch a changed byte."""

import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

for path in sys.argv[1:]:
    data = bytearray(Path(path).read_bytes())
    file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
    file.read()
    groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
    chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
    print(*{encoding for chunk in chunks for encoding in chunk.encodings})

    data[len(b"PAR1") + chunks[0].total_compressed_size - 1] ^= 1
    try:
        pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True).read()
    except OSError as error:
        if "CRC" in str(error):
            continue
    sys.exit(f"{path} has no page checksum")
