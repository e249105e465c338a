# The sources of the test environment, which `make down` empties.
sources:
  lake:
    type: iceberg
    location: s3://lakeql/lake
    catalog: postgres://lakeql:${postgres_password}@127.0.0.1:${postgres_port}/catalog?sslmode=disable
    storage: &minio
      endpoint: http://127.0.0.1:${minio_port}
      region: us-east-1
      access_key_id: lakeql
      secret_access_key: "${s3_secret}"

  trino:
    type: trino
    host: 127.0.0.1
    port: ${trino_port}
    catalog: iceberg
    lake: lake

  hive:
    type: trino
    host: 127.0.0.1
    port: ${trino_port}
    catalog: hive
    location: s3://lakeql/hive
    storage: *minio

  postgres:
    type: postgres
    url: postgres://lakeql:${postgres_password}@127.0.0.1:${postgres_port}/lakeql?sslmode=disable

  mysql:
    type: mysql
    url: mysql://lakeql:${mysql_password}@127.0.0.1:${mysql_port}/lakeql
