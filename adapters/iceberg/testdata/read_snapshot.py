"""Print a table's rows as CSV: read_snapshot.py METADATA_FILE S3_ENDPOINT KEY_ID SECRET [SNAPSHOT]"""

import sys

from pyiceberg.table import StaticTable


def main(metadata: str, endpoint: str, key_id: str, secret: str, snapshot: str = "0") -> None:
    settings = {
        "s3.endpoint": endpoint,
        "s3.access-key-id": key_id,
        "s3.secret-access-key": secret,
        "s3.region": "us-east-1",
    }
    table = StaticTable.from_metadata(metadata, settings)
    for row in table.scan(snapshot_id=int(snapshot) or None).to_arrow().to_pylist():
        print(",".join("" if value is None else str(value) for value in row.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
