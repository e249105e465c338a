-- "lakeql" is the postgres source's database, and "catalog" holds the Iceberg catalog.
SELECT format('CREATE DATABASE %I', name) FROM unnest(ARRAY['lakeql', 'catalog']) AS name
WHERE name NOT IN (SELECT datname FROM pg_database) \gexec

\connect catalog
SET client_min_messages = error;

-- Trino connects anew for each look at the catalog, and SCRAM would take an eighth of its time.
\getenv password PGPASSWORD
SET password_encryption = md5;
SELECT format('CREATE ROLE trino LOGIN IN ROLE lakeql PASSWORD %L', :'password') WHERE to_regrole('trino') IS NULL \gexec

-- Left to itself, Trino 434 would create an older layout, without iceberg_type.
CREATE TABLE IF NOT EXISTS iceberg_tables (
    catalog_name varchar NOT NULL,
    table_namespace varchar NOT NULL,
    table_name varchar NOT NULL,
    iceberg_type varchar,
    metadata_location varchar,
    previous_metadata_location varchar,
    PRIMARY KEY (catalog_name, table_namespace, table_name)
);

CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
    catalog_name varchar NOT NULL,
    namespace varchar NOT NULL,
    property_key varchar NOT NULL,
    property_value varchar,
    PRIMARY KEY (catalog_name, namespace, property_key)
);
