"""Print the rows of each table in a schema of an embedded lake: read_lake.py LAKE SCHEMA"""

import json
import sys

from pyiceberg.catalog.sql import SqlCatalog


def main(lake: str, schema: str) -> None:
    catalog = SqlCatalog("lakeql", uri=f"sqlite:///{lake}/catalog.db")
    tables = {name[-1]: catalog.load_table(name) for name in catalog.list_tables(schema)}
    rows = {name: table.scan().to_arrow().to_pylist() for name, table in tables.items()}
    json.dump(rows, sys.stdout, default=str)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
