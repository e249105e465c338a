// Command lakeql loads files into lakehouse tables, exactly once and with no value changed.
// Run "lakeql help" for its commands.
package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"

	_ "github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/startup" // for a quick start
)

func main() { os.Exit(run(os.Args[1:])) }

// run carries out one command line, and returns its exit code.
func run(args []string) int {
	a := &app{out: bufio.NewWriterSize(os.Stdout, 64<<10)}
	ctx := a.interrupts.watch(context.Background())
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.started {
		// Parsing may have stopped before it got to --json.
		a.json = a.json || slices.Contains(args, "--json")
		err = usageError(cmd, err)
	}
	code := 0
	if err != nil {
		a.breakOff(cmd, args)
		code = a.fail(err)
	}
	if err := a.out.Flush(); err != nil && code == 0 {
		fmt.Fprintln(os.Stderr, "lakeql: cannot print the result:", err)
		// Exit code 1 would say that nothing has changed.
		if cmd.GroupID != groupWrite && cmd.GroupID != groupTables {
			code = exitFailed
		}
	}
	return code
}
