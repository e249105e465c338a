SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't_all' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't_latest' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

SELECT [name] FROM [dbo].[t_latest] WHERE ((CAST([name] AS varbinary(max)) > CAST(CAST('it''s' AS varchar(max)) AS varbinary(max)) OR CAST([name] AS varbinary(max)) = CAST(CAST('it''s' AS varchar(max)) AS varbinary(max)) AND DATALENGTH([name]) >= DATALENGTH(CAST('it''s' AS varchar(max)))) OR [id] IN (CAST(1 AS bigint), CAST(2 AS bigint)));

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't_all' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't_latest' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

BEGIN TRANSACTION;

UPDATE [dbo].[_lakeql_loads] SET entry_number = entry_number + 1 WHERE kind = 'lock';

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't_all' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

SELECT body FROM [dbo].[_lakeql_loads] WHERE table_name = 't_latest' AND table_id = '7@2025-01-01T00:00:00' AND kind IN ('state') ORDER BY entry_number;

DELETE FROM [dbo].[t_all] WHERE (([name] IN (CAST('a' AS varchar(max))) AND (CAST([name] AS varbinary(max)) = CAST(CAST('a' AS varchar(max)) AS varbinary(max)) AND DATALENGTH([name]) = DATALENGTH(CAST('a' AS varchar(max))))) AND [id] > CAST(1 AS bigint));

DELETE FROM [dbo].[t_latest] WHERE (([name] IN (CAST('a' AS varchar(max))) AND (CAST([name] AS varbinary(max)) = CAST(CAST('a' AS varchar(max)) AS varbinary(max)) AND DATALENGTH([name]) = DATALENGTH(CAST('a' AS varchar(max))))) AND [id] > CAST(1 AS bigint));

COMMIT TRANSACTION;

