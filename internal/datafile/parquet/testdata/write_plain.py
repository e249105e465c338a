"""Print the rows of an Arrow stream as a Parquet file, with no encodings or statistics."""

import sys

import pyarrow as pa
import pyarrow.parquet as pq

pq.write_table(
    pa.ipc.open_stream(sys.argv[1]).read_all(), sys.stdout.buffer, use_dictionary=False, write_statistics=False
)
