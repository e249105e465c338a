CREATE TABLE ~._lakeql_data_2a6a335d81c843d69445a29c55da1b3d (
   id bigint,
   part varchar,
   note varchar
)
WITH (
   external_location = 's3://lakeql/hive/release_1/f/latest-2a6a335d-81c8-43d6-9445-a29c55da1b3d',
   format = 'PARQUET'
);
CREATE TABLE ~._lakeql_data_4cde7da9a0b7443696bd923cc3fbaaef (
   id bigint,
   part varchar,
   note varchar
)
WITH (
   external_location = 's3://lakeql/hive/release_1/f/latest-4cde7da9-a0b7-4436-96bd-923cc3fbaaef',
   format = 'PARQUET'
);
CREATE TABLE ~.t (
   id bigint,
   part varchar,
   note varchar
)
WITH (
   external_location = 's3://lakeql/hive/release_1/t/all.parquet',
   format = 'PARQUET'
);
CREATE VIEW ~.f SECURITY DEFINER AS
SELECT
  "id"
, "part"
, "note"
FROM
  "hive"."release_1"."_lakeql_data_4cde7da9a0b7443696bd923cc3fbaaef";
