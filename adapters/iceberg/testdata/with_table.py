"""Runs a test's statements on a table of an embedded lake: LAKE TABLE STATEMENTS."""

import sys
from urllib.parse import quote

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog

lake, name, statements = sys.argv[1:]
catalog = SqlCatalog("lakeql", uri=f"sqlite:///{quote(lake)}/catalog.db", warehouse=f"file://{lake}")
table = catalog.load_table(("default", name)) if catalog.table_exists(("default", name)) else None
exec(statements, {"catalog": catalog, "t": table, "pa": pa})
