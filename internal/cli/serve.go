package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"

	"github.com/kollect/kollect/internal/server"
	"github.com/kollect/kollect/internal/server/api"
	"github.com/kollect/kollect/internal/server/console"
	"github.com/kollect/kollect/internal/server/demo"
	"github.com/kollect/kollect/internal/store"
)

type serveOptions struct {
	storeFlags
	loginFlags
	listen, metricsListen string
	certFile, keyFile     string
	demo                  bool
}

func newServeCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Show the store in a browser, over HTTP and to agents",
		Long: `Serve the console, the API under /api/v1, and the tools for agents at /mcp.
It reads the store or a fleet's Postgres, needs no cluster, and writes nothing.

On loopback it prints a link with a token, which $KOLLECT_SERVE_TOKEN can set.
Any other address needs OIDC and an access file. The client's secret comes from
$KOLLECT_OIDC_CLIENT_SECRET.`,
		Example: `  kollect serve --demo
  kollect serve
  kollect serve --listen :8080 --url https://kollect.example.com \
    --oidc-issuer https://login.example.com --oidc-client-id kollect --access access.yaml`,
		Args: cobra.NoArgs,
		RunE: o.run,
	}
	o.addAddress(cmd)
	o.loginFlags.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.listen, "listen", "127.0.0.1:8080", "the `ADDRESS` to listen on")
	flags.StringVar(&o.metricsListen, "metrics-listen", "", "an `ADDRESS` for /healthz, /readyz and /metrics, which need no login")
	flags.StringVar(&o.certFile, "tls-cert-file", "", "serve HTTPS with this certificate, which is read again when it changes")
	flags.StringVar(&o.keyFile, "tls-key-file", "", "the certificate's key")
	flags.BoolVar(&o.demo, "demo", false, "show a made-up fleet from a temporary store")
	cmd.MarkFlagsRequiredTogether("tls-cert-file", "tls-key-file")
	cmd.MarkFlagsMutuallyExclusive("demo", "store")
	cmd.MarkFlagsMutuallyExclusive("demo", "table")
	return cmd
}

func (o *serveOptions) run(cmd *cobra.Command, _ []string) error {
	if err := refuseEmpty(cmd, "listen"); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", o.listen)
	if err != nil {
		return fmt.Errorf("%w: name another address with --listen", err)
	}
	defer listener.Close()
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	gate, link, err := o.gate(cmd, listener, o.certFile != "", log)
	if err != nil {
		return err
	}
	if o.demo {
		dir, err := os.MkdirTemp("", "kollect-demo-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		o.address = store.Address{Store: filepath.Join(dir, "sample.db")}
		stderr(cmd).Printf("Collecting two weeks of a made-up fleet into a temporary store.\n")
		if err := demo.Record(cmd.Context(), o.address.Store); err != nil {
			return err
		}
	}
	service, err := openService(cmd, o.address)
	if err != nil {
		return err
	}
	defer service.Close()

	servers, ctx := errgroup.WithContext(cmd.Context())
	handler := console.New(console.Options{Service: service, Gate: gate, Sample: o.demo, Log: log})
	options := server.Options{Log: log.Handler()}
	options.GetCertificate, err = o.certificate(ctx, servers)
	if err != nil {
		return err
	}
	if o.metricsListen != "" {
		health, err := net.Listen("tcp", o.metricsListen)
		if err != nil {
			return fmt.Errorf("--metrics-listen: %w", err)
		}
		monitor := console.NewMonitor(service)
		handler = monitor.Count(handler)
		servers.Go(func() error { return server.Serve(ctx, health, monitor.Handler(), server.Options{}) })
	}
	servers.Go(func() error { return server.Serve(ctx, listener, handler, options) })
	stderr(cmd).Printf("Serving until interrupted. Open this link:\n")
	stdout(cmd).Printf("%s\n", link)
	return servers.Wait()
}

// certificate returns nil without TLS.
func (o *serveOptions) certificate(ctx context.Context, group *errgroup.Group) (func(*tls.ClientHelloInfo) (*tls.Certificate, error), error) {
	if o.certFile == "" {
		return nil, nil
	}
	watcher, err := certwatcher.New(o.certFile, o.keyFile)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert-file and --tls-key-file: %w", err)
	}
	group.Go(func() error { return watcher.Start(ctx) })
	return watcher.GetCertificate, nil
}

// openService refuses a store that can never be read, and only warns of one
// that is empty or away, since a server outlives both.
func openService(cmd *cobra.Command, address store.Address) (*api.Service, error) {
	service := api.NewService(address)
	_, err := service.Open(cmd.Context())
	if errors.Is(err, store.ErrEmpty) || errors.Is(err, store.ErrUnavailable) {
		stderr(cmd).Warnf("%v; no restart is needed once that is mended", explainStore(err))
		return service, nil
	}
	return service, explainStore(err)
}
