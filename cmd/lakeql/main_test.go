package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

// TestMain puts this binary on PATH as lakeql.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"lakeql": main}) }

func TestScripts(t *testing.T) {
	runScripts(t, "testdata/local", nil)
}

// These scripts have the sources of `make up`, and $SCHEMA to themselves.
func TestScriptsWithServices(t *testing.T) {
	runScripts(t, "testdata/services", append(testenv.Environ(t), "LAKEQL_CONFIG="+testenv.Config(t)))
}

func runScripts(t *testing.T, dir string, vars []string) {
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, vars...)
			env.Vars = append(env.Vars, "AWS_EC2_METADATA_DISABLED=true", "SCHEMA="+testenv.Name(t))
			return os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS(filepath.Join(testenv.Root(), "examples")))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "json": jsonHas, "jsonenv": jsonEnv, "mend": mend,
		},
	})
}

// exits CODE ARGS... runs lakeql, and wants that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec("lakeql", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// json PATH=VALUE... wants stdout to be one JSON object, with those values.
func jsonHas(ts *testscript.TestScript, _ bool, args []string) {
	for _, arg := range args {
		path, want, _ := strings.Cut(arg, "=")
		if got := jsonAt(ts, path); got != want {
			ts.Fatalf("%s is %s, want %s", path, got, want)
		}
	}
}

// jsonenv NAME PATH sets a variable to a value of the JSON object in stdout.
func jsonEnv(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], jsonAt(ts, args[1]))
}

// jsonAt follows keys and indexes between dots. Any other step into an array gives its length.
func jsonAt(ts *testscript.TestScript, path string) string {
	var object map[string]any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &object))
	var at any = object
	for step := range strings.SplitSeq(path, ".") {
		switch here := at.(type) {
		case map[string]any:
			at = here[step]
		case []any:
			at = len(here)
			if i, err := strconv.Atoi(step); err == nil {
				at = here[i]
			}
		default:
			ts.Fatalf("nothing at %s", path)
		}
	}
	if text, ok := at.(string); ok {
		return text
	}
	text, err := json.Marshal(at)
	ts.Check(err)
	return string(text)
}

// fix REJECTS OLD NEW FILE writes the rejected records to FILE, corrected as a person would.
func mend(ts *testscript.TestScript, _ bool, args []string) {
	var records string
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		var reject struct{ Record json.RawMessage }
		ts.Check(json.Unmarshal([]byte(line), &reject))
		records += strings.ReplaceAll(string(reject.Record), args[1], args[2]) + "\n"
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[3]), []byte(records), 0o600))
}
