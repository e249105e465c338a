-- What the first release stored for the loads that conformance.Released lists.
CREATE TABLE t (id bigint, part text, note text);
INSERT INTO t VALUES (1, 'a', 'one'),
(1, 'a', 'two'),
(2, 'b', 'three');
CREATE TABLE f (id bigint, part text, note text);
INSERT INTO f VALUES (1, 'a', 'two');
CREATE TABLE k (id bigint, part text, note text);
INSERT INTO k VALUES (1, 'a', 'one');
CREATE TABLE _lakeql_loads (table_name text, table_id regclass, kind text, entry_key text, entry_number bigint, body text);
INSERT INTO _lakeql_loads VALUES
('f', 'f', 'load', '1fdc3c31b0fae17f7579811b6f58b725e5f9b9c9b36f6dd3c4f7c1f6ea06c2b7', 1, '{"id":"once-901c44b4d0e45888fb5e904db61c524a","digest":"v1:901c44b4d0e45888fb5e904db61c524a","strategy":"full_load","rows":1,"loaded_at":"2026-12-29T06:43:33.721954Z","attempt":"_lakeql_pending_20261229064333_hcsm26rr6v22shmq","recorded_at":"2026-12-29T06:43:33.734917661Z"}'),
('f', 'f', 'state', 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855', 2, '{"number":2,"loads":2,"memory":{"loaded_at":"2026-12-29T06:43:34.173492Z"},"settled":true}'),
('f', 'f', 'load', '4962a3ca5066559ec21d487796c5dab7bee52fcedf098556f46fa48487b2c7be', 2, '{"id":"once-ae6be7deaea3f27c9fca0acf4a36af8c","digest":"v1:ae6be7deaea3f27c9fca0acf4a36af8c","strategy":"full_load","rows":1,"loaded_at":"2026-12-29T06:43:34.173492Z","attempt":"_lakeql_pending_20261229064334_4p3mil3xcbml42fs","recorded_at":"2026-12-29T06:43:34.188962462Z","rows_deleted":1}'),
('k', 'k', 'load', '1e9b4cae513241f41e9b3c1476cf7e23f4b0c9185686be3b789a797b81ce5fee', 1, '{"id":"01a2c08a-3b98-7ce8-80da-c3725b6da8ac","digest":"v1:d9caa134ec4c001e19ac83b3239f73c1","strategy":"append","rows":2,"loaded_at":"2026-12-29T06:43:34.479467Z","attempt":"_lakeql_pending_20261229064334_lb2l5ibky3uewglr","recorded_at":"2026-12-29T06:43:34.50286235Z"}'),
('k', 'k', 'state', 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855', 2, '{"number":2,"loads":2,"memory":{"loaded_at":"2026-12-29T06:43:34.791711Z","key":["part"]},"settled":true}'),
('k', 'k', 'load', '7bc71be32b6b0bbfb8a66c9517451c5a65580e47b545cd2945f4fa9da1181682', 2, '{"id":"01a2c08a-3ce0-79a6-bd8e-2f4e0414e5dd","digest":"v1:385f8705ca1bb723bf83683d17c23473","strategy":"delete","rows":0,"loaded_at":"2026-12-29T06:43:34.791711Z","key":["part"],"attempt":"_lakeql_pending_20261229064334_yp7g5phqw65mb2qt","recorded_at":"2026-12-29T06:43:34.827316171Z","rows_deleted":1}'),
('t', 't', 'load', 'b4a697ec0b587c2b265621d76d7458b8a3defc83f2cac1c61ca9369ab4b07f98', 1, '{"id":"day-1","digest":"v1:3b53e549cba2a781d683afa9f77373aa","strategy":"append","rows":1,"loaded_at":"2026-12-29T06:43:32.500803Z","attempt":"_lakeql_pending_20261229064332_5aphjqktooshnr3w","recorded_at":"2026-12-29T06:43:32.535360309Z"}'),
('t', 't', 'load', 'aa1da981f66d80e410e88442d8edc843b3714efa2a4784d0b0fc89d8c12688ed', 2, '{"id":"once-3b413b7b4c33d932388ce5375ad71dc1","digest":"v1:3b413b7b4c33d932388ce5375ad71dc1","strategy":"append","rows":1,"loaded_at":"2026-12-29T06:43:32.993425Z","attempt":"_lakeql_pending_20261229064332_i3em6xlkmffwp6mz","recorded_at":"2026-12-29T06:43:33.01242008Z"}'),
('t', 't', 'load', 'e28bada17ce7819ffe7fd5dd3b41035e27570525bf9e606647acf809faa0bd11', 3, '{"id":"once-d974011dc943d7bb30dec4b6ff2a038f","digest":"v1:d974011dc943d7bb30dec4b6ff2a038f","strategy":"append","rows":1,"loaded_at":"2026-12-29T06:43:33.303219Z","attempt":"_lakeql_pending_20261229064333_tznitwmiaosezn5k","recorded_at":"2026-12-29T06:43:33.335594816Z"}'),
('t', 't', 'state', 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855', 3, '{"number":3,"loads":3,"memory":{"loaded_at":"2026-12-29T06:43:33.303219Z"},"settled":true}');
