SELECT 'Fabric ' + CAST(SERVERPROPERTY('ProductVersion') AS varchar(128)), CASE WHEN CAST(DATABASEPROPERTYEX(DB_NAME(), 'Edition') AS varchar(128)) = 'LakeWarehouse'
    OR CAST(DATABASEPROPERTYEX(DB_NAME(), 'Updateability') AS varchar(128)) = 'READ_ONLY' THEN 1 ELSE 0 END;

SELECT SCHEMA_NAME FROM INFORMATION_SCHEMA.SCHEMATA;

SELECT TABLE_SCHEMA, TABLE_NAME FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_TYPE = 'BASE TABLE' AND TABLE_SCHEMA = 'dbo';

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

SELECT COUNT_BIG(*) FROM [dbo].[t];

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

SELECT TOP (5) [id], [name], [_loaded_at] FROM [dbo].[t];

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

CREATE OR ALTER VIEW [dbo].[t_unique] AS SELECT [id], [name], [_loaded_at] FROM (SELECT [id], [name], [_loaded_at], ROW_NUMBER() OVER (PARTITION BY [name] COLLATE Latin1_General_100_BIN2_UTF8, DATALENGTH([name]) ORDER BY CASE WHEN [_loaded_at] IS NULL THEN 1 ELSE 0 END, [_loaded_at] DESC) AS _lakeql_rank FROM [dbo].[t]) AS ranked WHERE _lakeql_rank = 1;

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

SELECT [id] FROM [dbo].[t];

SELECT TOP (1) [id] FROM [dbo].[t] WHERE [id] <> CAST(CAST([id] AS float) AS bigint);

BEGIN TRANSACTION;

UPDATE [dbo].[_lakeql_loads] SET entry_number = entry_number + 1 WHERE kind = 'lock';

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

SELECT TOP (1) [id] FROM [dbo].[t] WHERE [id] <> CAST(CAST([id] AS float) AS bigint);

CREATE TABLE [dbo].[_lakeql_pending_new] AS SELECT CAST([id] AS float) AS [id], [name], [_loaded_at] FROM [dbo].[t];

DROP TABLE IF EXISTS [dbo].[t];

EXEC sp_rename '[dbo].[_lakeql_pending_new]', 't';

EXEC sp_rename '[dbo].[t].[name]', '_lakeql_1', 'COLUMN';

EXEC sp_rename '[dbo].[t].[_lakeql_1]', 'title', 'COLUMN';

DELETE FROM [dbo].[_lakeql_loads] WHERE table_name = 't';

INSERT INTO [dbo].[_lakeql_loads] (table_name, table_id, kind, entry_key, entry_number, body) VALUES ('t', '7@2025-01-01T00:00:00', 'state', 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855', 1, '{"number":1,"loads":0,"memory":{"loaded_at_column":"_loaded_at","shaping":{"version":1,"renames":{"name":"title"}}}}');

COMMIT TRANSACTION;

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

BEGIN TRANSACTION;

UPDATE [dbo].[_lakeql_loads] SET entry_number = entry_number + 1 WHERE kind = 'lock';

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

DELETE FROM [dbo].[t] WHERE [_loaded_at] < CAST('NOW' AS datetime2(6));

COMMIT TRANSACTION;

SELECT TABLE_SCHEMA, TABLE_NAME FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_TYPE = 'BASE TABLE' AND TABLE_SCHEMA = 'dbo';

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

BEGIN TRANSACTION;

UPDATE [dbo].[_lakeql_loads] SET entry_number = entry_number + 1 WHERE kind = 'lock';

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

DROP TABLE IF EXISTS [dbo].[t];

DELETE FROM [dbo].[_lakeql_loads] WHERE table_name = 't';

COMMIT TRANSACTION;

