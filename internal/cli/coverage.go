package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kollect/kollect/internal/cli/render"
	"github.com/kollect/kollect/internal/printer"
	"github.com/kollect/kollect/internal/store"
)

type coverageOptions struct {
	storeFlags
	at, since, until time.Time
	silentAfter      string
}

func newCoverageCommand() *cobra.Command {
	var o coverageOptions
	cmd := &cobra.Command{
		Use:   "coverage",
		Short: "Show what could be read, and how fresh each cluster is",
		Long: `Show when each cluster was last read, and what could and could not be read.
For several clusters, the table lists only what could not. With --since, show
when each was watched, only polled or not read at all, and every gap of that time.

The exit code is 1 if coverage is incomplete, or if --silent-after is given and
any part of a cluster has not been read for longer.`,
		Example: `  kollect coverage
  kollect coverage --at 2026-03-01 --cluster prod
  kollect coverage --since 7d
  kollect coverage --store postgres://reader@db.example.com/fleet --silent-after 10m`,
		Args: cobra.NoArgs,
		RunE: o.run,
	}
	o.add(cmd)
	o.addNamespaces(cmd)
	addTimeFlag(cmd, &o.at, "at", "show the coverage as it was then")
	addTimeFlag(cmd, &o.since, "since", "list the gaps from then on")
	addTimeFlag(cmd, &o.until, "until", "with --since, end the period then")
	cmd.Flags().StringVar(&o.silentAfter, "silent-after", "1h", "call a cluster silent once any part of it was last read this `AGE` ago")
	return cmd
}

func (o *coverageOptions) run(cmd *cobra.Command, _ []string) error {
	if err := refuseEmpty(cmd, "cluster", "namespace"); err != nil {
		return err
	}
	patience, err := store.ParseAge(o.silentAfter)
	switch {
	case err != nil:
		return fmt.Errorf("--silent-after: %w", err)
	case o.since.IsZero() && !o.until.IsZero():
		return errors.New("--until goes with --since; for one time, use --at")
	case !o.since.IsZero() && !o.at.IsZero():
		return errors.New("--at is for one time; end a period with --until")
	}
	return o.ask(cmd, func(s *store.Snapshot) error {
		asOf, trust, err := o.show(cmd, s, patience)
		if err != nil {
			return err
		}
		// The tables have said when each source was read, and what of it could not be.
		explained := !slices.ContainsFunc(trust.Gaps, func(gap store.GapRecord) bool { return gap.Cause != store.Unreadable })
		if printer.IsTable(o.format) && explained {
			render.Notes(stderr(cmd), trust)
		} else {
			render.Trust(stderr(cmd), trust)
		}
		silent := slices.ContainsFunc(asOf.Coverage, func(c store.CoverageVersion) bool { return asOf.IsSilent(c, patience) })
		return findingsIf(!trust.Complete || silent && cmd.Flags().Changed("silent-after"))
	})
}

// show prints the coverage of one time or of a period, and returns that of its end.
func (o *coverageOptions) show(cmd *cobra.Command, s *store.Snapshot, patience time.Duration) (*store.AsOf, *store.Trust, error) {
	if o.since.IsZero() {
		asOf, err := s.AsOf(cmd.Context(), o.at, o.scope)
		if err != nil {
			return nil, nil, err
		}
		return asOf, asOf.Trust(), render.Coverage(stdout(cmd), o.format, asOf, patience)
	}
	period, err := s.Period(cmd.Context(), o.since, o.until, o.scope)
	if err != nil {
		return nil, nil, err
	}
	return period.To, period.Trust(), render.Period(stdout(cmd), o.format, period)
}
