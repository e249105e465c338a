"""Prints the rows that PyIceberg reads from a table's folder, and then from a REST catalog: FOLDER URL TOKEN TABLE."""

import os
import sys

from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.table import StaticTable

folder, url, token, name = sys.argv[1:]
storage = {"s3.endpoint": os.environ["AWS_ENDPOINT_URL"], "s3.region": os.environ["AWS_REGION"]}
catalog = RestCatalog("lakeql", uri=url, token=token, **storage)
assert [".".join(table) for schema in catalog.list_namespaces() for table in catalog.list_tables(schema)] == [name]
for table in (StaticTable.from_metadata(folder, storage), catalog.load_table(name)):
    print(*sorted(f"{row['id']},{row['v']}" for row in table.scan().to_arrow().to_pylist()))
