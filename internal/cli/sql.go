package cli

import (
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kollect/kollect/internal/printer"
	"github.com/kollect/kollect/internal/store"
)

func newSQLCommand() *cobra.Command {
	var (
		o  storeFlags
		at time.Time
	)
	cmd := &cobra.Command{
		Use:   "sql QUERY",
		Short: "Ask the store in read-only SQL",
		Long: `Run one SELECT, or with - the one on standard input, over these views:

  items      cluster, inventory, target, id, kind, api_group, api_version,
             namespace, name, uid, attributes, errors, since
  history    the same, with valid_from and valid_to in place of since
  changes    time, the columns of items up to uid, change, event, managers,
             attributes, previous_attributes
  coverage   cluster, inventory, target, namespace, state, reason, since,
             checked_at, read_at, opted_out
  images     cluster, inventory, target, workload, kind, namespace, name,
             container, init, image, registry, repository, tag, digest, running
  relations  cluster, inventory, target, id, relation, related

The dialect is the store's own: SQLite's or PostgreSQL's.`,
		Example: `  kollect sql "SELECT cluster, workload, tag FROM images WHERE repository = 'library/nginx'"
  kollect sql "SELECT id, attributes ->> 'replicas' AS replicas FROM items WHERE kind = 'Deployment'" -o csv
  kollect sql - < report.sql`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			statement, err := readStatement(cmd, args[0])
			if err != nil {
				return err
			}
			return o.ask(cmd, func(s *store.Snapshot) error {
				asOf, err := s.AsOf(cmd.Context(), at, store.Scope{})
				if err != nil {
					return err
				}
				records := printer.NewRecords(stdout(cmd), o.format)
				if err := s.SQL(cmd.Context(), at, statement, records); err != nil {
					return err
				}
				if err := records.Close(); err != nil {
					return err
				}
				return conclude(cmd, asOf.Trust())
			})
		},
	}
	o.addAddress(cmd)
	addRecordsFlag(cmd, &o.format)
	addTimeFlag(cmd, &at, "at", "ask the views as they were then")
	return cmd
}

func readStatement(cmd *cobra.Command, argument string) (string, error) {
	const longest = 1 << 20
	if argument != "-" {
		return argument, nil
	}
	// An editor or PowerShell may have written a byte order mark, or UTF-16.
	decoded := transform.NewReader(cmd.InOrStdin(), unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, longest+1))
	if len(text) > longest {
		return "", errors.New("the statement is over 1 MiB")
	}
	return string(text), err
}
