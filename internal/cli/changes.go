package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kollect/kollect/internal/cli/render"
	"github.com/kollect/kollect/internal/printer"
	"github.com/kollect/kollect/internal/store"
)

const (
	// defaultPeriod is how far back changes and a preview of notify look without --since.
	defaultPeriod = 24 * time.Hour
	// followInterval is how often --follow asks the store.
	followInterval = 500 * time.Millisecond
)

type changesOptions struct {
	questionFlags
	filterFlags
	query  store.ChangeQuery
	follow bool
}

func newChangesCommand() *cobra.Command {
	var o changesOptions
	cmd := &cobra.Command{
		Use:   "changes [SELECTOR]",
		Short: "Show every change in order, also those that were taken back",
		Long: `Show the timeline: each change that kollect saw, with the field managers that made
it. Name objects as for 'kollect get'. Without --since, it shows the last 24 hours.

Pods, ReplicaSets and a CronJob's Jobs are left to their owner, unless you name
their kind or give --owned.`,
		Example: `  kollect changes --since 14:00 -n shop
  kollect changes deploy/cart --since 7d
  kollect changes --since yesterday --until today --manager kubectl-edit --ignore replicas
  kollect changes --attribute images --follow -o ndjson`,
		ValidArgsFunction: o.completeObjects,
		RunE:              o.run,
	}
	o.questionFlags.add(cmd)
	o.filterFlags.add(cmd)
	o.addColumns(cmd, "the fields to show in CSV")
	flags := cmd.Flags()
	addTimeFlag(cmd, &o.query.Since, "since", "show the changes after")
	addTimeFlag(cmd, &o.query.Until, "until", "show the changes up to")
	flags.StringSliceVar(&o.query.Managers, "manager", nil, "only changes by this field manager (repeatable)")
	flags.StringSliceVar(&o.query.Attributes, "attribute", nil, "only changes to this attribute (repeatable)")
	flags.StringSliceVar(&o.query.IgnoreAttributes, "ignore", nil, "leave out the changes to this attribute (repeatable)")
	flags.BoolVar(&o.query.Owned, "owned", false, "also show Pods, ReplicaSets and Jobs that have an owner")
	flags.BoolVarP(&o.follow, "follow", "f", false, "go on showing changes as they are recorded")
	return cmd
}

func (o *changesOptions) run(cmd *cobra.Command, args []string) error {
	switch {
	case o.follow && !o.query.Until.IsZero():
		return errors.New("--follow has no end, so it does not go with --until")
	case o.follow && o.format == printer.JSON:
		return errors.New("--follow never ends a document: use -o ndjson")
	case o.columns != nil && o.format != printer.CSV:
		return errors.New("--columns is for -o csv here; to pick attributes, use --attribute")
	}
	if err := refuseEmpty(cmd, "manager", "attribute", "ignore"); err != nil {
		return err
	}
	if o.query.Since.IsZero() {
		end := o.query.Until
		if end.IsZero() {
			end = time.Now()
		}
		o.query.Since = end.Add(-defaultPeriod)
	}
	return o.use(cmd, func(pool *store.Store) error {
		feed, err := o.showPast(cmd, pool, args)
		if err != nil {
			return err
		}
		if !o.follow {
			return feed.verdict
		}
		return feed.follow(cmd, pool)
	})
}

// changeFeed is a timeline that has been written up to a position.
type changeFeed struct {
	query    store.ChangeQuery
	filter   rowFilter
	timeline *render.Timeline
	position store.FeedPosition
	// verdict is errFindings if what was written is incomplete.
	verdict error
	// gaps are the warnings about the present that were last given.
	gaps          []string
	gapsCheckedAt time.Time
}

func (o *changesOptions) showPast(cmd *cobra.Command, pool *store.Store, args []string) (*changeFeed, error) {
	ctx := cmd.Context()
	s, err := pool.Snapshot(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	feed := &changeFeed{query: o.query, position: s.End()}
	if feed.filter, err = o.compile(ctx, s, args); err != nil {
		return nil, err
	}
	feed.query.Filter, feed.query.Scope = feed.filter.Filter, feed.filter.Narrow(o.scope)
	period, err := s.Period(ctx, o.query.Since, o.query.Until, feed.query.Scope)
	if err != nil {
		return nil, err
	}
	trust := period.Trust()
	if feed.timeline, err = render.NewTimeline(o.output(cmd), trust, feed.query); err != nil {
		return nil, err
	}
	if err := s.Changes(ctx, feed.filter.withLabels(ctx, s, feed.query), feed.filter.ifLabelled(ctx, s, feed.timeline.Add)); err != nil {
		return nil, err
	}
	finish := feed.timeline.Close
	if o.follow {
		finish = feed.timeline.Flush
	}
	if err := finish(); err != nil {
		return nil, err
	}
	stderr(cmd).Printf("%s\n", render.TimelineSummary(trust, feed.timeline.Tally))
	feed.verdict = conclude(cmd, trust, slices.Concat(feed.filter.Failures(), feed.filter.labelWarnings())...)
	feed.gaps = render.Warnings(period.To.Trust())
	return feed, nil
}

// follow goes on until it is interrupted. It outlasts a database that goes away,
// since its position stays good.
func (f *changeFeed) follow(cmd *cobra.Command, pool *store.Store) error {
	ctx := cmd.Context()
	stderr(cmd).Printf("following until interrupted\n")
	unavailable := false
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followInterval):
		}
		err := f.catchUp(cmd, pool)
		switch {
		case errors.Is(ctx.Err(), context.Canceled):
			return nil
		case errors.Is(err, store.ErrUnavailable) && !unavailable:
			stderr(cmd).Warnf("%v; trying again", err)
		case err != nil && !errors.Is(err, store.ErrUnavailable):
			return err
		}
		unavailable = err != nil
	}
}

func (f *changeFeed) catchUp(cmd *cobra.Command, pool *store.Store) error {
	ctx := cmd.Context()
	s, err := pool.Snapshot(ctx, nil)
	if err != nil {
		return err
	}
	defer s.Close()
	add := f.filter.ifLabelled(ctx, s, f.timeline.Add)
	for more := true; more; {
		changes, next, hasMore, err := s.Follow(ctx, f.position, f.filter.withLabels(ctx, s, f.query), store.MaxPage)
		if err != nil {
			return err
		}
		for _, change := range changes {
			if err := add(change); err != nil {
				return err
			}
		}
		if err := f.timeline.Flush(); err != nil {
			return err
		}
		warn(cmd, f.filter.Failures()...)
		for _, gap := range s.Skipped(f.position, next) {
			if gap.Cause == store.Pruned {
				warn(cmd, "changes may be missing: "+gap.String())
			}
		}
		f.position, more = next, hasMore
	}
	return f.warnOfNewGaps(cmd, s)
}

// warnOfNewGaps keeps a quiet timeline from passing for a quiet cluster.
func (f *changeFeed) warnOfNewGaps(cmd *cobra.Command, s *store.Snapshot) error {
	const interval = 5 * time.Second
	if time.Since(f.gapsCheckedAt) < interval {
		return nil
	}
	asOf, err := s.AsOf(cmd.Context(), time.Time{}, f.query.Scope)
	if err != nil {
		return err
	}
	gaps := render.Warnings(asOf.Trust())
	for _, gap := range gaps {
		if !slices.Contains(f.gaps, gap) {
			warn(cmd, gap)
		}
	}
	if len(gaps) == 0 && len(f.gaps) > 0 {
		stderr(cmd).Printf("coverage is complete again\n")
	}
	f.gaps, f.gapsCheckedAt = gaps, time.Now()
	return nil
}
