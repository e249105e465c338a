// Prints the result of a statement in an embedded ClickHouse: CHDB_FOLDER SQL
const [chdb, sql] = process.argv.slice(2);
process.stdout.write(require(chdb).query(sql, "TSV"));
