SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('load', 'generated', 'batch') AND entry_key = 'e9732851e070156311b50d4f2c8b829447d95ed5e99a57c329a2840234e45ccf' ORDER BY entry_number;

SELECT [id], [name], [_loaded_at], [_valid_from], [_valid_to] FROM [dbo].[t] WHERE [name] IN ('it''s');

CREATE TABLE [dbo].[_lakeql_pending_new] ([id] bigint, [name] varchar(max), [_loaded_at] datetime2(6), [_valid_from] datetime2(6), [_valid_to] datetime2(6));

INSERT INTO [dbo].[_lakeql_pending_new] VALUES (1, 'it''s', 'NOW', 'NOW', NULL);

BEGIN TRANSACTION;

UPDATE [dbo].[_lakeql_loads] SET entry_number = entry_number + 1 WHERE kind = 'lock';

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('load', 'generated', 'batch') AND entry_key = 'e9732851e070156311b50d4f2c8b829447d95ed5e99a57c329a2840234e45ccf' ORDER BY entry_number;

SELECT [id], [name], [_loaded_at], [_valid_from], [_valid_to] FROM [dbo].[t] WHERE [name] IN ('it''s');

SELECT COUNT_BIG(*) FROM [dbo].[_lakeql_pending_new];

DELETE FROM [dbo].[t] WHERE EXISTS (SELECT 1 FROM [dbo].[_lakeql_pending_new] AS p WHERE [dbo].[t].[name] COLLATE Latin1_General_100_BIN2_UTF8 = p.[name] COLLATE Latin1_General_100_BIN2_UTF8 AND DATALENGTH([dbo].[t].[name]) = DATALENGTH(p.[name]) AND [dbo].[t].[_valid_from] = p.[_valid_from]);

INSERT INTO [dbo].[t] ([id], [name], [_loaded_at], [_valid_from], [_valid_to]) SELECT p.[id], p.[name], p.[_loaded_at], p.[_valid_from], p.[_valid_to] FROM [dbo].[_lakeql_pending_new] AS p;

DELETE FROM [dbo].[_lakeql_loads] WHERE table_name = 't';

INSERT INTO [dbo].[_lakeql_loads] (table_name, table_id, kind, entry_key, entry_number, body) VALUES ('t', '7@2025-01-01T00:00:00', 'load', 'e9732851e070156311b50d4f2c8b829447d95ed5e99a57c329a2840234e45ccf', 1, '{"id":"day 1","digest":"v1:DIGEST","variant":{"version":1,"key":"v1:DIGEST"},"strategy":"scd2","rows":1,"loaded_at":"NOWZ","key":["name"],"loaded_at_column":"_loaded_at","missing_keys":"keep","attempt":"_lakeql_pending_new","recorded_at":"NOWZ"}'), ('t', '7@2025-01-01T00:00:00', 'state', 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855', 1, '{"number":1,"loads":1,"memory":{"loaded_at":"NOWZ","key":["name"],"loaded_at_column":"_loaded_at","missing_keys":"keep","upsert_key":true},"last":"day 1"}');

COMMIT TRANSACTION;

DROP TABLE IF EXISTS [dbo].[_lakeql_pending_new];

