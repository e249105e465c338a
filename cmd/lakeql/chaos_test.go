package main

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

// transaction returns some changes that keep the sum of the balances at 0.
func transaction(random *rand.Rand, n int) string {
	a, b := random.IntN(2000), random.IntN(2000)
	switch pick := random.IntN(400); {
	case pick == 0:
		return fmt.Sprintf("ALTER TABLE accounts ADD c%d int DEFAULT %d", n, a)
	case pick == 1:
		return "TRUNCATE events"
	case pick == 2:
		return "ALTER TABLE events ALTER account TYPE " + []string{"bigint", "int"}[a%2]
	case pick < 8: // large enough to be sent before its end
		return fmt.Sprintf(`BEGIN; UPDATE accounts SET balance = balance + 1 WHERE abs(id) < 400;
			SAVEPOINT s; UPDATE accounts SET balance = %d WHERE abs(id) < 400; ROLLBACK TO s;
			UPDATE accounts SET balance = balance - 400 WHERE id = 0; COMMIT`, a)
	case pick < 40:
		return fmt.Sprintf("UPDATE accounts SET id = -id WHERE abs(id) = %d", a)
	case pick < 60:
		return fmt.Sprintf("UPDATE accounts SET doc = %s || '%d' WHERE abs(id) = %d", large, n, a)
	case pick < 90:
		return fmt.Sprintf("DELETE FROM events WHERE account = %d", a%50)
	case pick < 100:
		return fmt.Sprintf("BEGIN; UPDATE accounts SET balance = 1 WHERE abs(id) = %d; ROLLBACK", a)
	}
	return fmt.Sprintf(`UPDATE accounts SET balance = balance + %d WHERE abs(id) = %d; INSERT INTO events (account) VALUES (%d);
		UPDATE accounts SET balance = balance - %[1]d WHERE abs(id) = %[4]d`, n, a, a%50, b)
}

// work goes on through restarts of the server.
func work(ctx context.Context, address string, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	for n := 0; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		conn, err := pgx.Connect(ctx, address)
		if err != nil {
			continue
		}
		for ; err == nil; time.Sleep(5 * time.Millisecond) {
			n++
			_, err = conn.Exec(ctx, transaction(random, n*2+int(seed)))
		}
		_ = conn.Close(context.Background())
	}
}

func TestMirrorSurvivesKillsAndRestarts(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no signals to send")
	}
	t.Parallel()
	kills := 10
	if testenv.Soak() {
		kills = 50
	}
	server, schema := testenv.StartPostgres(t), testenv.Name(t)
	s := shopAt(t, server.URL, `CREATE TABLE accounts (id int PRIMARY KEY, balance bigint, doc text); CREATE INDEX ON accounts (abs(id));
		INSERT INTO accounts SELECT i, 0, CASE WHEN i % 10 = 0 THEN `+large+` END FROM generate_series(0, 1999) i;
		CREATE TABLE events (id bigserial PRIMARY KEY, account int); CREATE INDEX ON events (account)`)
	s.streamEarly()
	lake := []string{"--config", testenv.Config(t), "--source", "lake", "--schema", schema}
	mirror := append([]string{"--from", s.url, "--tables", "public.*"}, lake...)

	working, stop := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	for seed := range uint64(2) {
		workers.Go(func() { work(working, server.URL, seed) })
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range kills {
		p := command(t, s.dir, append([]string{"replicate", "--follow", "--commit-every", "200ms"}, mirror...)...)
		require.NoError(t, p.Start())
		// The first kills come early, so that some fall into the first copy.
		time.Sleep(time.Duration(random.Int64N(int64(min(i+1, 8)) * int64(250*time.Millisecond))))
		if i%5 == 4 {
			server.Restart(t, []string{"immediate", "fast"}[i/5%2])
			time.Sleep(time.Duration(random.Int64N(int64(2 * time.Second))))
		}
		_ = p.Process.Signal(syscall.SIGKILL)
		_ = p.Wait()
		// It ends by itself only if the server was down before it had begun.
		if p.ProcessState.Exited() {
			require.True(t, i%5 == 4 && p.ProcessState.ExitCode() == exitFailed, "%s", &p.stderr)
		}
		scan := command(t, s.dir, append([]string{"scan", "accounts", "--select", "balance", "--output", "csv"}, lake...)...)
		if scan.Run() != nil {
			require.Contains(t, scan.stderr.String(), "accounts")
			continue
		}
		lines, sum := strings.Fields(scan.stdout.String())[1:], 0
		for _, line := range lines {
			var balance int
			_, _ = fmt.Sscan(line, &balance)
			sum += balance
		}
		require.Equal(t, []int{2000, 0}, []int{len(lines), sum}, "a mirror shows whole transactions")
	}

	p := command(t, s.dir, append([]string{"replicate", "--follow", "--commit-every", "200ms", "--json"}, mirror...)...)
	lines, reader := lineChannel(t, p)
	require.NoError(t, p.Start())
	for line := range lines {
		if strings.Contains(line, `"position"`) {
			break
		}
	}
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	reader.Wait()
	require.NoError(t, p.Wait(), "%s", &p.stderr)
	stop()
	workers.Wait()

	s.conn = connect(t, s.url)
	s.sql("LOCK accounts, events; SELECT") // after the workers' last statements
	s.run(append([]string{"replicate"}, mirror...)...)
	s.run(append([]string{"verify"}, mirror...)...)
	trino := testenv.Trino(t)
	for table, row := range map[string]string{
		"accounts": "concat(CAST(id AS varchar), ' ', CAST(balance AS varchar), ' ', coalesce(doc, ''))",
		"events":   "concat(CAST(id AS varchar), ' ', CAST(account AS varchar))",
	} {
		var got string
		query := "SELECT lower(to_hex(md5(to_utf8(coalesce(array_join(array_agg(%s ORDER BY id), ','), ''))))) FROM %s.%s"
		require.NoError(t, trino.QueryRowContext(t.Context(), fmt.Sprintf(query, row, schema, table)).Scan(&got))
		require.Equal(t, s.value(fmt.Sprintf("SELECT md5(coalesce(string_agg(%s, ',' ORDER BY id), '')) FROM %s", row, table)), got, table)
	}
}

// lineChannel returns the first lines that a process will print, and what waits for the end of them all.
func lineChannel(t *testing.T, p *process) (<-chan string, *sync.WaitGroup) {
	p.Stdout = nil
	out, err := p.StdoutPipe()
	require.NoError(t, err)
	lines, reader := make(chan string, 1000), &sync.WaitGroup{}
	reader.Go(func() {
		defer close(lines)
		for scanner := bufio.NewScanner(out); scanner.Scan(); {
			select {
			case lines <- scanner.Text():
			default:
			}
		}
	})
	return lines, reader
}
