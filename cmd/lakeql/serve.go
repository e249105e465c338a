package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/config"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

func (a *app) serveCommand() *cobra.Command {
	var listen, token string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Offer the lake to engines as a read-only Iceberg REST catalog",
		Long: `Offer the lake to engines as a read-only Iceberg REST catalog, until it is stopped.

Engines read the tables' files with their own credentials. lakeql doctor prints Trino's settings.`,
		Example: `  lakeql serve --lake s3://data/lake
  LAKEQL_TOKEN=... lakeql serve --lake s3://data/lake --listen 10.0.0.5:8181`,
		Args: operands(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.started = true
			return a.serve(cmd.Context(), listen, token)
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:8181", "the `ADDRESS` to listen on, as HOST:PORT")
	cmd.Flags().StringVar(&token, "token", "", "the bearer `TOKEN` that clients must send; needed on any address but loopback (best as LAKEQL_TOKEN)")
	return cmd
}

func (a *app) serve(ctx context.Context, listen, token string) error {
	address, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return errs.Hint(errs.Config("cannot listen on %s: %w", errs.Quote(listen), err), "Give --listen as HOST:PORT, such as 127.0.0.1:8181.")
	}
	if token == "" && !address.IP.IsLoopback() {
		return errs.Hint(errs.Config("other machines could reach %s, so it needs a token", listen),
			"Set LAKEQL_TOKEN or --token, or listen on 127.0.0.1.")
	}
	lake, err := a.openLake(ctx)
	if err != nil {
		return err
	}
	defer lake.Close()
	// Wrong settings show now, and not in an engine's log.
	if _, err := lake.Schemas(ctx); err != nil {
		return err
	}
	if a.dryRun {
		a.announce("Dry run; the lake would be served at", address)
		return nil
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return errs.Hint(errs.Config("cannot listen on %s: %w", listen, err), "Choose another address with --listen.")
	}
	a.announce("Serving the lake, read-only, at", listener.Addr())
	return serveUntilDone(ctx, listener, lake.Handler(token))
}

// openLake opens the source if it is a lake, or else the lake behind it.
func (a *app) openLake(ctx context.Context) (*iceberg.Lake, error) {
	settings, err := config.Resolve(a.settings, "")
	if err != nil {
		return nil, err
	}
	if settings.Lake != nil {
		settings = settings.Lake
	}
	if settings.Type != config.Iceberg {
		return nil, errs.Unsupported("only a lake can be served, and %s is a %s source", errs.Quote(settings.Name), settings.Type)
	}
	return iceberg.Open(ctx, settings.Iceberg)
}

func (a *app) announce(what string, address net.Addr) {
	url := "http://" + address.String()
	if a.json {
		a.printJSON(map[string]any{"url": url, "dry_run": a.dryRun})
	} else {
		a.say("%s %s", what, url)
	}
	_ = a.out.Flush() // Whoever no longer reads it can still use the server.
}

func serveUntilDone(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadTimeout: time.Minute, IdleTimeout: 5 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
