package cli

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/spf13/cobra"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/config/files"
	"github.com/kollect/kollect/internal/printer"
	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/sink/all"
	"github.com/kollect/kollect/internal/sink/event"
	"github.com/kollect/kollect/internal/source/stream"
)

type ingestFlags struct {
	store    storeFlags
	paths    []string
	takeOver []string
	once     bool
}

func newIngestCommand() *cobra.Command {
	var f ingestFlags
	cmd := &cobra.Command{
		Use:   "ingest --config PATH",
		Short: "Build a store from the events in Kafka or NATS",
		Long: `Read the topic or stream of the configuration's KollectEventSink, and record
every cluster's rows, history and coverage in the store, with the collectors'
times. It goes on from where the store says that it stopped.

With --once, the exit code is 1 if it met another writer under a cluster's name,
lost events or a malformed message.`,
		Example: `  kollect ingest --config events.yaml --once
  kollect ingest --config events.yaml --store postgres://ingest@db.example.com/fleet`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.ingest(cmd) },
	}
	f.store.addAddress(cmd)
	cmd.Flags().StringArrayVar(&f.paths, "config", nil, "file or directory with one KollectEventSink, and any s3 or gcs sinks that hold large rows (repeatable)")
	cmd.Flags().BoolVar(&f.once, "once", false, "stop at the present end of the stream")
	cmd.Flags().StringArrayVar(&f.takeOver, "take-over", nil, "let the next other writer of this `CLUSTER` continue its data (repeatable)")
	return cmd
}

func (f *ingestFlags) ingest(cmd *cobra.Command) error {
	if len(f.paths) == 0 {
		return errors.New("give the file with the KollectEventSink to read with --config")
	}
	if err := refuseEmpty(cmd, "config", "take-over"); err != nil {
		return err
	}
	address, err := f.store.address.Resolve()
	if err != nil {
		return explainStore(err)
	}
	options, err := f.streamOptions(cmd)
	if err != nil {
		return err
	}
	ingester := stream.New(options.WithStore(address))
	if f.once {
		err = ingester.CatchUp(cmd.Context())
	} else {
		stderr(cmd).Printf("ingesting until interrupted\n")
		ingester.Follow(cmd.Context())
	}
	counts := ingester.Counts()
	stderr(cmd).Printf("%s, malformed: %d, conflicts: %d, losses: %d\n", printer.Count(counts.Events, "event"), counts.Malformed, counts.Conflicts, counts.Losses)
	if err != nil {
		return explainStore(err)
	}
	return findingsIf(f.once && counts.Malformed+counts.Conflicts+counts.Losses > 0)
}

func (f *ingestFlags) streamOptions(cmd *cobra.Command) (stream.Options, error) {
	loaded, err := files.Load(cmd.Context(), files.Options{Paths: f.paths, Stdin: cmd.InOrStdin(), Backends: all.Registry()})
	if err != nil {
		return stream.Options{}, err
	}
	warn(cmd, loaded.Warnings...)
	streams, buckets := sinksToRead(loaded)
	if len(streams) != 1 {
		return stream.Options{}, fmt.Errorf("the configuration has %s in use: give exactly the one to read", printer.Count(len(streams), "KollectEventSink"))
	}
	// A mistake in the Secret is said at once, and not tried again for ever.
	reader, err := all.NewReader(streams[0])
	if err != nil {
		return stream.Options{}, err
	}
	reader.Close()
	return stream.Options{
		Name:      all.StreamName(streams[0].Settings),
		NewReader: func() (event.Reader, error) { return all.NewReader(streams[0]) },
		Unspill:   func(ctx context.Context, url string) ([]byte, error) { return all.Unspill(ctx, buckets, url) },
		TakeOver:  f.takeOver,
		Warn: func(problem error) {
			text := explainStore(problem).Error()
			if conflict, ok := errors.AsType[*stream.ConflictError](problem); ok {
				text += ": give one of them another name, or have the new one continue the data with --take-over " + conflict.Source.Cluster
			}
			warn(cmd, text)
		},
	}, nil
}

// sinksToRead returns each event sink and each object store once.
func sinksToRead(loaded *files.Config) (streams, buckets []sink.Config) {
	seen := map[string]bool{}
	for _, from := range loaded.Inventories {
		for _, resolved := range from.Sinks {
			name := path.Join(string(resolved.Settings.Family), resolved.Namespace, resolved.Name)
			config := sink.NewConfig(resolved, sink.CLIEnvironment("", false), from.ID)
			switch {
			case seen[name]:
			case resolved.Settings.Family == v1alpha1.EventFamily:
				streams = append(streams, config)
			case resolved.Settings.IsObjectStore():
				buckets = append(buckets, config)
			}
			seen[name] = true
		}
	}
	return streams, buckets
}
