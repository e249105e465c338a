package main

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by `make dist`. Other builds have the version that Go records.
var release string

func version() string {
	var recorded string
	if info, ok := debug.ReadBuildInfo(); ok {
		recorded = info.Main.Version
	}
	return cmp.Or(release, recorded, "(devel)")
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print lakeql's version",
		Example: "  lakeql version --json",
		Args:    operands(0, 0),
		Run: func(*cobra.Command, []string) {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if a.json {
				a.printJSON(map[string]string{"version": version(), "go": runtime.Version(), "platform": platform})
			} else {
				a.say("lakeql %s (%s, %s)", version(), runtime.Version(), platform)
			}
		},
	}
}
