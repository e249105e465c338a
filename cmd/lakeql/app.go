package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/config"
	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/display"
	"github.com/lakeqlgo/lakeql-go/internal/engine"
	"github.com/lakeqlgo/lakeql-go/source"
)

// app is what all commands share.
type app struct {
	settings config.Flags
	json     bool
	dryRun   bool
	memory   int64
	// job is the name of the one that this app runs, beside others.
	job string
	// rows is how scan and query print.
	rows display.Rows

	out        *bufio.Writer
	interrupts interrupts
	// started is set once the command line has been accepted.
	started bool
	// printed is set once the one object of --json is out.
	printed bool
}

// The groups of commands in the help.
const (
	groupWrite   = "write"
	groupRead    = "read"
	groupTables  = "tables"
	groupSources = "sources"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "lakeql",
		Short: "Load files into lakehouse tables, exactly once and with no value changed",
		Long: `lakeql loads files into lakehouse tables, exactly once and with no value changed.

With no settings the lake is the folder ./lake. Any flag can also be given as a variable:
LAKEQL_LAKE for --lake, and so on. Flags beat variables, which beat lakeql.yaml.

Exit codes:
  0  done
  1  failed; nothing changed
  2  wrong flags or settings, or the source cannot do it; nothing changed
  3  input refused; nothing changed
  4  outcome unknown or half done; run it again with the printed load id`,
		Example: `  lakeql load sales.csv --table sales
  lakeql scan sales --limit 10`,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.prepare(cmd.Flags()) },
	}
	root.SetOut(a.out)
	root.SetVersionTemplate("lakeql {{.Version}}\n")
	a.globalFlags(root)
	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = id
			root.AddCommand(cmd)
		}
	}
	cobra.EnableCommandSorting = false
	group(groupWrite, "Write:", a.loadCommand(), a.runCommand(), a.replicateCommand(), a.publishCommand(), a.discardCommand())
	group(groupRead, "Read:", a.scanCommand(), a.queryCommand(), a.describeCommand(), a.historyCommand(), a.verifyCommand())
	group(groupTables, "Change a table:",
		a.deleteCommand(), a.rollbackCommand(), a.alterCommand(), a.maintainCommand(), a.dedupeViewCommand(), a.registerCommand(),
		a.dropCommand())
	group(groupSources, "Look at a source:", a.listSchemasCommand(), a.listCommand("tables", (*source.Source).Tables),
		a.listCommand("views", (*source.Source).Views),
		a.listColumnsCommand(), a.pullCommand(), a.capabilitiesCommand(), a.doctorCommand(), a.serveCommand())
	root.AddCommand(a.versionCommand())
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		// Left to itself, it answers an unknown shell with its help, and exit code 0.
		completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		completion.Example = "  source <(lakeql completion bash)"
	}
	return root
}

func (a *app) globalFlags(root *cobra.Command) {
	f, s := root.PersistentFlags(), &a.settings
	f.StringVar(&s.Config, "config", "", "the `FILE` that describes the sources (default ./lakeql.yaml)")
	f.StringVar(&s.Source, "source", "", "the `NAME` of a source in that file (default \"default\")")
	f.StringVar(&s.Lake, "lake", "", "the lake's `LOCATION`: a folder, s3://BUCKET/PREFIX or abfss://... (default ./lake)")
	f.StringVar(&s.Catalog, "catalog", "", "the lake's `CATALOG`: sqlite:PATH, postgres://..., https://..., thrift://... or glue: (default: in the lake itself); for Trino or Fabric, its name")
	f.StringVar(&s.CatalogName, "catalog-name", "", "the catalog's `NAME` in a SQLite or PostgreSQL database (default \"lakeql\")")
	f.StringVar(&s.Schema, "schema", "", "the `SCHEMA` of a table that is named without one")
	f.StringVar(&s.S3Endpoint, "s3-endpoint", "", "the `URL` of an S3-compatible store")
	choice(root, f, &s.Storage, "storage", "the S3 `CLIENT`: s3 (default) or minio", "s3", "minio")
	value(f, &a.memory, "memory", "the most memory to use, as a `SIZE` (default 256MiB a core, 512MiB at least, within a container's limit)", parseMemory)
	f.BoolVar(&a.json, "json", false, "print the result, or the error, as one JSON object")
	f.BoolVar(&a.dryRun, "dry-run", false, "print what would be done, and change nothing")
}

// prepare completes the flags from the variables, and sets the process up.
func (a *app) prepare(flags *pflag.FlagSet) (err error) {
	// Of two flags that settle the same thing, either one beats the other's variable.
	rival := map[string]string{"lake": "source", "source": "lake", "json": "output", "output": "json"}
	given := map[string]bool{"yes": true, "erase": true, "remove": true, "all": true, "exec": true, "help": true, "version": true}
	flags.Visit(func(flag *pflag.Flag) {
		given[flag.Name], given[rival[flag.Name]] = true, true
		// An unset shell variable must not turn into a default, such as ./lake or a generated load id.
		if is := flag.Value.Type() + flag.Value.String(); is == "string" || is == "stringSlice[]" {
			err = fmt.Errorf("--%s is empty", flag.Name)
		}
	})
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "LAKEQL_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if text := os.Getenv(name); text != "" && !given[flag.Name] && err == nil {
			if err = flags.Set(flag.Name, text); err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			}
		}
	})
	a.limitMemory()
	return err
}

// limitMemory makes the garbage collector keep the whole process within --memory.
func (a *app) limitMemory() {
	limit := a.memory
	if limit == 0 {
		if os.Getenv("GOMEMLIMIT") != "" {
			return
		}
		limit = engine.DefaultMemory()
	}
	// The program's own code is resident too, and the collector's limit is a soft one.
	const outsideHeap = 96 << 20
	debug.SetMemoryLimit(max(limit-outsideHeap, limit/2))
}

// action is the body of a command that works on a source.
type action func(ctx context.Context, src *source.Source, args []string) error

// withSource returns a command's RunE, which opens the source that the settings pick.
func (a *app) withSource(do action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.started = true
		settings, err := config.Resolve(a.settings, "")
		if err != nil {
			return err
		}
		return using(cmd.Context(), settings, func(src *source.Source) error { return do(cmd.Context(), src, args) })
	}
}

// operands returns a check of a command's arguments, whose errors quote its usage line.
func operands(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("missing argument: lakeql %s", cmd.Use)
		case len(args) > most:
			return fmt.Errorf("too many arguments: lakeql %s", cmd.Use)
		}
		return nil
	}
}
