-- A table after an append of /inbox/a.csv with --new-files-only, and an upsert.
CREATE TABLE t (id bigint, day date, v text, _loaded_at timestamptz);
INSERT INTO t VALUES (1, '2025-01-25', 'b', '2026-12-26T08:25:36.793809Z');
CREATE TABLE _lakeql_loads (table_name text, table_id regclass, kind text, entry_key text, entry_number bigint, body text);
INSERT INTO _lakeql_loads VALUES
('t', 't', 'load', 'a7937b64b8caa58f03721bb6bacf5c78cb235febe0e70b1b84cd99541461a08e', 1,
 '{"id":"first","digest":"v1:8c1a7f657fab745f086650cdb47520ee","strategy":"append","rows":1,"loaded_at":"2026-12-26T08:25:24.324777Z","loaded_at_column":"_loaded_at","conventions":{"date_order":"dmy"},"attempt":"_lakeql_pending_20261226082524_ztfffvvzqchlgic5","recorded_at":"2026-12-26T08:25:24.346161472Z"}'),
('t', 't', 'file', '375581ff8524415cfdf61e1d8e27c321ccb3e3ce8ea9b9f39f93c81184503026', 1,
 '{"location":"/inbox/a.csv","size":24,"version":"18f4c03e11642d45-18","digest":"xxh128:8afa044248e031ef80384c79043ba051"}'),
('t', 't', 'load', '16367aacb67a4a017c8da8ab95682ccb390863780f7114dda0a0e0c55644c7c4', 2,
 '{"id":"second","digest":"v1:6c1c384e0cbbd416fc94271a20bbba37","strategy":"upsert","rows":1,"loaded_at":"2026-12-26T08:25:36.793809Z","key":["id"],"loaded_at_column":"_loaded_at","conventions":{"date_order":"dmy"},"attempt":"_lakeql_pending_20261226082536_wwsuzzqvcielkgjb","recorded_at":"2026-12-26T08:25:36.813815286Z","rows_deleted":1}'),
('t', 't', 'state', 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855', 2,
 '{"number":2,"loads":2,"memory":{"loaded_at":"2026-12-26T08:25:36.793809Z","key":["id"],"loaded_at_column":"_loaded_at","conventions":{"date_order":"dmy"}},"types":{"_loaded_at":"timestamptz"},"partitioning":[{"column":"day","transform":"identity"}],"settled":true}');
