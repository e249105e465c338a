# A source of each type. Pick one with --source; only that one's variables need to be set.
# docs/sources.md lists every key.
sources:
  default:
    type: iceberg
    location: ../lake # relative to this file

  lake:
    type: iceberg
    location: s3://data/lake
    catalog: ${CATALOG_URL} # postgres://user:password@host/database
    storage:
      endpoint: ${S3_ENDPOINT:-http://localhost:9000}
      access_key_id: ${AWS_ACCESS_KEY_ID}
      secret_access_key: ${AWS_SECRET_ACCESS_KEY}

  trino:
    type: trino
    host: localhost
    port: ${TRINO_PORT:-8080}
    catalog: iceberg
    lake: lake # the same tables with no engine, for --write-strategy storage

  hive:
    type: trino
    host: localhost
    port: ${TRINO_PORT:-8080}
    catalog: hive
    location: s3://data/hive

  postgres:
    type: postgres
    url: ${POSTGRES_URL}

  fabric:
    type: fabric
    host: ${FABRIC_HOST}
    catalog: sales_warehouse
    tenant_id: ${AZURE_TENANT_ID}
    client_id: ${AZURE_CLIENT_ID}
    client_secret: ${AZURE_CLIENT_SECRET}
