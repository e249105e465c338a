SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('load', 'generated', 'batch') AND entry_key = 'e9732851e070156311b50d4f2c8b829447d95ed5e99a57c329a2840234e45ccf' ORDER BY entry_number;

SELECT [id], [name] FROM [dbo].[t] WHERE [id] IN (1, 2, 3);

CREATE TABLE [dbo].[_lakeql_pending_new] ([id] bigint, [name] varchar(max), [_loaded_at] datetime2(6), [_lakeql_delete] bit);

INSERT INTO [dbo].[_lakeql_pending_new] VALUES (1, 'it''s', 'NOW', 0), (2, NULL, 'NOW', 1), (3, NULL, 'NOW', 0);

BEGIN TRANSACTION;

UPDATE [dbo].[_lakeql_loads] SET entry_number = entry_number + 1 WHERE kind = 'lock';

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('load', 'generated', 'batch') AND entry_key = 'e9732851e070156311b50d4f2c8b829447d95ed5e99a57c329a2840234e45ccf' ORDER BY entry_number;

SELECT [id], [name] FROM [dbo].[t] WHERE [id] IN (1, 2, 3);

SELECT COUNT_BIG(*) FROM [dbo].[_lakeql_pending_new];

DELETE FROM [dbo].[t] WHERE EXISTS (SELECT 1 FROM [dbo].[_lakeql_pending_new] AS p WHERE [dbo].[t].[id] = p.[id]);

INSERT INTO [dbo].[t] ([id], [name], [_loaded_at]) SELECT p.[id], p.[name], p.[_loaded_at] FROM [dbo].[_lakeql_pending_new] AS p WHERE p.[_lakeql_delete] = '0';

DELETE FROM [dbo].[_lakeql_loads] WHERE table_name = 't';

INSERT INTO [dbo].[_lakeql_loads] (table_name, table_id, kind, entry_key, entry_number, body) VALUES ('t', '7@2025-01-01T00:00:00', 'load', 'e9732851e070156311b50d4f2c8b829447d95ed5e99a57c329a2840234e45ccf', 1, '{"id":"day 1","digest":"v1:DIGEST","variant":{"version":1,"selection":"v1:DIGEST","reading":"v1:DIGEST","key":"v1:DIGEST"},"strategy":"upsert","rows":2,"loaded_at":"NOWZ","key":["id"],"loaded_at_column":"_loaded_at","attempt":"_lakeql_pending_new","recorded_at":"NOWZ"}'), ('t', '7@2025-01-01T00:00:00', 'state', 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855', 1, '{"number":1,"loads":1,"memory":{"loaded_at":"NOWZ","key":["id"],"loaded_at_column":"_loaded_at","upsert_key":true},"last":"day 1"}');

COMMIT TRANSACTION;

DROP TABLE IF EXISTS [dbo].[_lakeql_pending_new];

