package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kollect/kollect/internal/printer"
	"github.com/kollect/kollect/internal/store"
	"github.com/kollect/kollect/internal/store/postgres"
)

func newStoreCommand() *cobra.Command {
	return withVerbs(&cobra.Command{
		Use:   "store",
		Short: "Look after the store",
	}, newPruneCommand(), newRetentionCommand(), newForgetCommand(), newScrubCommand(), newSchemaCommand())
}

// forever is the retention of a store that prunes nothing by itself.
const forever = "off"

// leastRetention keeps a slip, such as 6m for six months, from dropping all history.
const leastRetention = time.Hour

func newRetentionCommand() *cobra.Command {
	var o storeFlags
	cmd := &cobra.Command{
		Use:   "retention [AGE|off]",
		Short: "Show or set how long history is kept",
		Long: `Show or set how long history is kept. The setting is in the store itself, and
holds for every cluster. Older versions are dropped at once and for good, and
from then on by whatever writes the store. By default it is off.`,
		Example: `  kollect store retention 90d
  kollect store retention off --store postgres://admin@db.example.com/fleet`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return o.use(cmd, func(s *store.Store) error { return showRetention(cmd, s) })
			}
			keep, err := parseRetention(args[0])
			if err != nil {
				return err
			}
			return o.use(cmd, func(s *store.Store) error {
				dropped, err := s.SetRetention(cmd.Context(), keep)
				switch {
				case err != nil:
					return err
				case keep == 0:
					stderr(cmd).Printf("history is kept for ever\n")
				default:
					stderr(cmd).Printf("history is kept for %s; dropped %s\n", spellRetention(keep), printer.Count(dropped, "older version"))
				}
				return nil
			})
		},
	}
	o.addAddress(cmd)
	return cmd
}

func parseRetention(text string) (time.Duration, error) {
	if text == forever {
		return 0, nil
	}
	keep, err := store.ParseAge(text)
	if err == nil && keep < leastRetention {
		return 0, fmt.Errorf("%s is less than an hour (m is minutes): write days, as in 180d, or off to keep everything", text)
	}
	return keep, err
}

func spellRetention(keep time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case keep == 0:
		return forever
	case keep%day == 0:
		return fmt.Sprintf("%dd", keep/day)
	}
	return keep.String()
}

func showRetention(cmd *cobra.Command, s *store.Store) error {
	keep, err := s.Retention(cmd.Context())
	if err == nil {
		stdout(cmd).Printf("%s\n", spellRetention(keep))
	}
	return err
}

func newScrubCommand() *cobra.Command {
	var (
		o      storeFlags
		keys   []string
		dryRun bool
	)
	cmd := &cobra.Command{
		Use:   "scrub",
		Short: "Remove credentials from the rows that are already stored",
		Long: `Apply today's scrubbing to every stored version, in place and for good, and list
the objects that held a credential, so that it can be rotated. Values that a
profile was allowed to read from a Secret may be hidden too.

With --dry-run nothing is changed, and the exit code is 1 if anything would be.`,
		Example: `  kollect store scrub --dry-run
  kollect store scrub --store postgres://admin@db.example.com/fleet -o csv > rotate.csv`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return o.use(cmd, func(s *store.Store) error {
				leaks, err := s.Scrub(cmd.Context(), keys, dryRun)
				// What was cleaned before a failure cannot be found again, so it is listed either way.
				if err := errors.Join(err, printLeaks(cmd, o.format, leaks)); err != nil {
					return err
				}
				objects := printer.Count(len(leaks), "object")
				switch {
				case len(leaks) == 0:
					stderr(cmd).Printf("no stored version holds a credential that scrubbing can find\n")
				case dryRun:
					stderr(cmd).Printf("would scrub %s; nothing was changed\n", objects)
				default:
					stderr(cmd).Printf("scrubbed %s: rotate what they held, since backups and other sinks still have it\n", objects)
				}
				return findingsIf(dryRun && len(leaks) > 0)
			})
		},
	}
	o.addAddress(cmd)
	addRecordsFlag(cmd, &o.format)
	cmd.Flags().StringSliceVar(&keys, "scrub-keys", nil, "more keys whose values are redacted")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only list the objects")
	return cmd
}

func printLeaks(cmd *cobra.Command, format string, leaks []store.Leak) error {
	if len(leaks) == 0 && printer.IsTable(format) {
		return nil
	}
	records := printer.NewRecords(stdout(cmd), format)
	if err := records.Columns("cluster", "id", "attributes"); err != nil {
		return err
	}
	for _, leak := range leaks {
		if err := records.Record(leak, leak.Cluster, leak.ID, strings.Join(leak.Attributes, ",")); err != nil {
			return err
		}
	}
	return records.Close()
}

// mayMeanMonths matches up to 59m, as parseRetention refuses less than an hour.
var mayMeanMonths = regexp.MustCompile(`^\s*[0-5]?\d[mM]\s*$`)

func newPruneCommand() *cobra.Command {
	var (
		o      storeFlags
		before time.Time
	)
	cmd := &cobra.Command{
		Use:   "prune --before TIME",
		Short: "Drop the versions that ended before a time",
		Long: `Drop, for good and in every cluster, the versions that ended before a time.
Answers about later times stay as they are, and earlier times are refused.`,
		Example: `  kollect store prune --before 90d`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return o.use(cmd, func(s *store.Store) error {
				dropped, err := s.Prune(cmd.Context(), before)
				if err == nil {
					stderr(cmd).Printf("dropped %s that ended before %s\n", printer.Count(dropped, "version"), store.Rounded(before))
				}
				return err
			})
		},
	}
	o.addAddress(cmd)
	cmd.Flags().Func("before", "keep history from then on"+timeForms, func(text string) (err error) {
		if mayMeanMonths.MatchString(text) {
			return errors.New("m is minutes, which would drop nearly all history: write days, as in 180d, or if you mean it seconds")
		}
		before, err = parseTime(cmd, text)
		return err
	})
	cobra.CheckErr(cmd.MarkFlagRequired("before"))
	return cmd
}

func newForgetCommand() *cobra.Command {
	var (
		o                  storeFlags
		cluster, inventory string
	)
	cmd := &cobra.Command{
		Use:   "forget --cluster NAME",
		Short: "End the rows of a cluster that is no longer collected",
		Long: `End the rows and the coverage of a cluster, or of one of its inventories.
History stays. A collector that is still running writes the rows again.`,
		Example: `  kollect store forget --cluster old-staging
  kollect store forget --cluster prod --inventory team-a/apps`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if inventory == "" && cmd.Flags().Changed("inventory") {
				return errors.New("--inventory is empty: leave it out to forget the whole cluster")
			}
			return o.use(cmd, func(s *store.Store) error {
				forgotten, err := s.Forget(cmd.Context(), cluster, inventory)
				for _, source := range forgotten {
					stderr(cmd).Printf("%s: ended %s\n", printer.Safe(source.String()), printer.Count(source.Rows, "row"))
				}
				return err
			})
		},
	}
	o.addAddress(cmd)
	cmd.Flags().StringVar(&cluster, "cluster", "", "the cluster to forget")
	cmd.Flags().StringVar(&inventory, "inventory", "", "only this inventory of it, as `NAMESPACE/NAME`")
	o.completeClusters(cmd, "cluster")
	cobra.CheckErr(cmd.MarkFlagRequired("cluster"))
	return cmd
}

func newSchemaCommand() *cobra.Command {
	var (
		table                   string
		history, upgrade, views bool
	)
	cmd := &cobra.Command{
		Use:   "schema --table TABLE",
		Short: "Print the statements that make a Postgres sink's tables",
		Long:  `Print the statements that make a Postgres sink's tables, for provisioning.mode: existing.`,
		Example: `  kollect store schema --table fleet.inventory --history | psql "$ADMIN_URL"
  kollect store schema --table fleet.inventory --history --views | psql "$ADMIN_URL"`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			tables, err := postgres.ParseTables(table)
			if err != nil {
				return fmt.Errorf("--table: %w", err)
			}
			ddl := tables.DDL(history)
			switch {
			case upgrade:
				ddl = "BEGIN;\n" + tables.MigrationDDL(history) + "COMMIT;\n"
			case views:
				ddl = store.ViewsDDL(tables, history)
			}
			_, err = fmt.Fprint(stdout(cmd), ddl)
			return err
		},
	}
	cmd.Flags().StringVar(&table, "table", "", "the sink's TABLE or SCHEMA.TABLE")
	cmd.Flags().BoolVar(&history, "history", false, "with the tables that postgres.history needs")
	cmd.Flags().BoolVar(&upgrade, "upgrade", false, "print those that migrate the tables from schema version 1")
	cmd.Flags().BoolVar(&views, "views", false, "print those that install the views of kollect sql, for other tools to read")
	cmd.MarkFlagsMutuallyExclusive("upgrade", "views")
	cobra.CheckErr(cmd.MarkFlagRequired("table"))
	return cmd
}
