CREATE TABLE `_lakeql_loads` (
  `table_name` varchar(64) COLLATE utf8mb4_bin DEFAULT NULL,
  `table_id` varchar(64) COLLATE utf8mb4_bin DEFAULT NULL,
  `kind` varchar(16) COLLATE utf8mb4_bin DEFAULT NULL,
  `entry_key` char(64) COLLATE utf8mb4_bin DEFAULT NULL,
  `entry_number` bigint DEFAULT NULL,
  `body` longtext COLLATE utf8mb4_bin,
  `written_at` timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
  `row_id` bigint unsigned NOT NULL AUTO_INCREMENT,
  PRIMARY KEY (`row_id`),
  KEY `table_name` (`table_name`,`kind`,`entry_key`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin ROW_FORMAT=DYNAMIC;
INSERT INTO `_lakeql_loads` VALUES ('t','20261230021451_kbmgz2kjpaaowcug','load','a7937b64b8caa58f03721bb6bacf5c78cb235febe0e70b1b84cd99541461a08e',1,'{\"id\":\"first\",\"digest\":\"v1:1d9d9f42ad3dc8282db84f395374612b\",\"variant\":{\"version\":1,\"key\":\"v1:3843971dcfdee5083e6289e1bbdbb003\"},\"strategy\":\"upsert\",\"rows\":1,\"loaded_at\":\"2026-12-30T02:14:51.871Z\",\"key\":[\"id\"],\"attempt\":\"_lakeql_pending_20261230021451_kbmgz2kjpaaowcug\",\"recorded_at\":\"2026-12-30T02:14:51.95342139Z\"}','2026-12-30 02:14:51',1),('t','20261230021451_kbmgz2kjpaaowcug','state','e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855',1,'{\"number\":1,\"loads\":1,\"memory\":{\"loaded_at\":\"2026-12-30T02:14:51.871Z\",\"key\":[\"id\"],\"upsert_key\":true},\"last\":\"first\",\"types\":{\"o\":\"struct\\u003ca: long\\u003e\"},\"settled\":true}','2026-12-30 02:14:51',2);
CREATE TABLE `t` (
  `id` bigint DEFAULT NULL,
  `o` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin,
  KEY `id` (`id`),
  CONSTRAINT `_lakeql_20261230021451_kbmgz2kjpaaowcug` CHECK ((_utf8mb4'lakeql:1:20261230021451_kbmgz2kjpaaowcug' <> _utf8mb4'')) /*!80016 NOT ENFORCED */
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin ROW_FORMAT=DYNAMIC;
INSERT INTO `t` VALUES (1,'{\"a\":1}');
