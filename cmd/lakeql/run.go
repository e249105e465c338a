package main

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/config"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/engine"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const (
	// jobMemory is what a job should have before another runs beside it, and leastJobMemory what it must.
	jobMemory      = 256 << 20
	leastJobMemory = 64 << 20
)

func (a *app) runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run [JOB...]",
		Short: "Run the jobs of lakeql.yaml",
		Long: `Run some or all jobs of lakeql.yaml, several at once within --memory.

A job that fails does not stop the others. The exit code is the highest of theirs.`,
		Example: `  lakeql run
  lakeql run orders customers --json`,
		RunE: func(cmd *cobra.Command, names []string) error {
			a.started = true
			described, err := config.Jobs(a.settings.Config, names)
			if err != nil {
				return err
			}
			jobs := make([]*job, len(described))
			for i := range jobs {
				jobs[i], err = a.newJob(described[i])
				if err != nil {
					return err
				}
			}
			outcomes, err := a.runJobs(cmd.Context(), jobs)
			if err != nil {
				return err
			}
			return a.printOutcomes("job", outcomes)
		},
	}
}

// runJobs gives each job that follows a log a share of the memory. The others take turns at the rest.
func (a *app) runJobs(ctx context.Context, jobs []*job) ([]outcome, error) {
	ending := len(slices.DeleteFunc(slices.Clone(jobs), (*job).follows))
	following := len(jobs) - ending
	budget := cmp.Or(a.memory, engine.DefaultMemory())
	atOnce := min(ending, max(1, int(budget/jobMemory)-following))
	share := budget / int64(atOnce+following)
	if share < leastJobMemory {
		return nil, errs.Config("--memory is too little for %d jobs at once, which need 64 MiB each", atOnce+following)
	}
	var stop <-chan struct{}
	if following > 0 {
		stop = a.interrupts.flushFirst()
	}
	turns := make(chan struct{}, atOnce)
	outcomes, done := make([]outcome, len(jobs)), make([]chan struct{}, len(jobs))
	var running sync.WaitGroup
	for i, j := range jobs {
		j.memory, done[i] = share, make(chan struct{})
		running.Go(func() {
			defer close(done[i])
			for earlier := range i {
				if j.needs(jobs[earlier]) {
					<-done[earlier]
				}
			}
			if !j.follows() {
				turns <- struct{}{}
				defer func() { <-turns }()
			}
			select {
			case <-stop:
				outcomes[i] = outcomeOf(j.job, "", "", nil, errs.New(lakeql.ErrCancelled, "interrupted before it began"))
			default:
				outcomes[i] = j.run(ctx, stop)
			}
		})
	}
	running.Wait()
	return outcomes, nil
}
