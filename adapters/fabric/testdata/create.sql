SELECT CASE WHEN CAST(DATABASEPROPERTYEX(DB_NAME(), 'Edition') AS varchar(128)) = 'LakeWarehouse'
    OR CAST(DATABASEPROPERTYEX(DB_NAME(), 'Updateability') AS varchar(128)) = 'READ_ONLY' THEN 1 ELSE 0 END,
  CASE WHEN OBJECT_ID('[dbo].[_lakeql_loads]') IS NULL THEN 0 ELSE 1 END,
  COALESCE(CAST(o.object_id AS varchar(12)) + '@' + CONVERT(varchar(30), o.create_date, 126), ''),
  CASE WHEN o.type <> 'U' THEN 1 ELSE 0 END,
  COALESCE(c.name, ''), COALESCE(TYPE_NAME(c.system_type_id), ''),
  COALESCE(c.max_length, 0), COALESCE(c.[precision], 0), COALESCE(c.scale, 0),
  CASE WHEN c.is_nullable = 0 THEN 1 ELSE 0 END, CASE WHEN c.is_identity = 1 OR c.is_computed = 1 THEN 1 ELSE 0 END,
  CASE WHEN EXISTS (SELECT 1 FROM sys.objects WHERE parent_object_id = o.object_id)
    OR EXISTS (SELECT 1 FROM sys.foreign_keys WHERE referenced_object_id = o.object_id) THEN 1 ELSE 0 END,
  CASE WHEN EXISTS (SELECT 1 FROM sys.columns WHERE object_id = o.object_id AND is_masked = 1) THEN 1 ELSE 0 END,
  CASE WHEN EXISTS (SELECT 1 FROM sys.columns WHERE object_id = o.object_id AND is_identity = 1) THEN 1 ELSE 0 END,
  CASE WHEN EXISTS (SELECT 1 FROM sys.database_permissions WHERE class = 1 AND major_id = o.object_id AND state = 'D') THEN 1 ELSE 0 END,
  CASE WHEN EXISTS (SELECT 1 FROM sys.security_predicates WHERE target_object_id = o.object_id) THEN 1 ELSE 0 END,
  CASE WHEN EXISTS (SELECT 1 FROM sys.security_predicates AS f JOIN sys.security_policies AS p ON p.object_id = f.object_id
    WHERE f.target_object_id = o.object_id AND p.is_enabled = 1) THEN 1 ELSE 0 END
FROM (SELECT 1 AS one) AS one
LEFT JOIN sys.objects AS o ON o.object_id = OBJECT_ID('[dbo].[t]')
LEFT JOIN sys.columns AS c ON c.object_id = o.object_id
ORDER BY c.column_id;

IF SCHEMA_ID('dbo') IS NULL EXEC('CREATE SCHEMA [dbo]');

IF OBJECT_ID('[dbo].[_lakeql_loads]') IS NULL CREATE TABLE [dbo].[_lakeql_loads] AS SELECT CAST('' AS varchar(512)) AS table_name, CAST('' AS varchar(512)) AS table_id, CAST('lock' AS varchar(16)) AS kind, CAST('' AS varchar(512)) AS entry_key, CAST(0 AS bigint) AS entry_number, CAST('' AS varchar(max)) AS body;

CREATE TABLE [dbo].[_lakeql_pending_new] ([b] bit, [i] int, [l] bigint, [f] real, [d] float, [n] decimal(38,18), [day] date, [at] time(6), [ts] datetime2(6), [tz] datetime2(6), [s]]; --] varchar(max), [bin] varbinary(max), [id] uniqueidentifier, [o] varchar(max));

INSERT INTO [dbo].[_lakeql_pending_new] VALUES (1, -1, -9223372036854775808, 1.0000000149011612E-01, 1E+300, -0.000000000000000001, '0001-01-01', '23:59:59.999999', '9999-12-31T23:59:59.999999', '2025-03-30T01:30:00', '😀 ''', 0x00ff, 'f79c3e09-677c-4bbd-a479-3f349cb785e7', '{"x":"NaN"}'), (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, CONVERT(varchar(max), 0x615c0a62), NULL, NULL, NULL);

BEGIN TRANSACTION;

UPDATE [dbo].[_lakeql_loads] SET entry_number = entry_number + 1 WHERE kind = 'lock';

SELECT COUNT_BIG(*) FROM [dbo].[_lakeql_pending_new];

CREATE TABLE [dbo].[t] ([b] bit, [i] int, [l] bigint, [f] real, [d] float, [n] decimal(38,18), [day] date, [at] time(6), [ts] datetime2(6), [tz] datetime2(6), [s]]; --] varchar(max), [bin] varbinary(max), [id] uniqueidentifier, [o] varchar(max));

INSERT INTO [dbo].[t] ([b], [i], [l], [f], [d], [n], [day], [at], [ts], [tz], [s]]; --], [bin], [id], [o]) SELECT p.[b], p.[i], p.[l], p.[f], p.[d], p.[n], p.[day], p.[at], p.[ts], p.[tz], p.[s]]; --], p.[bin], p.[id], p.[o] FROM [dbo].[_lakeql_pending_new] AS p;

DELETE FROM [dbo].[_lakeql_loads] WHERE table_name = 't';

INSERT INTO [dbo].[_lakeql_loads] (table_name, table_id, kind, entry_key, entry_number, body) VALUES ('t', '', 'load', 'e9732851e070156311b50d4f2c8b829447d95ed5e99a57c329a2840234e45ccf', 1, '{"id":"day 1","digest":"v1:DIGEST","variant":{"version":1,"reading":"v1:DIGEST"},"strategy":"append","rows":2,"loaded_at":"NOWZ","attempt":"_lakeql_pending_new","recorded_at":"NOWZ"}'), ('t', '', 'state', 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855', 1, '{"number":1,"loads":1,"memory":{"loaded_at":"NOWZ"},"last":"day 1","types":{"id":"uuid","o":"struct\u003cx: double\u003e","tz":"timestamptz"},"settled":true}');

COMMIT TRANSACTION;

DROP TABLE IF EXISTS [dbo].[_lakeql_pending_new];

