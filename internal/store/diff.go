package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/store/backend"
	"github.com/kollect/kollect/internal/store/versioning"
)

// Diff is what differs between two times, or two clusters. Each gives the changes.
type Diff struct {
	From, To *AsOf
	// Clusters are the two that were compared, or nil for one cluster's past.
	Clusters []string
	// LastRun is set if From is just before the last run.
	LastRun bool
	// Gaps and Notes are about the time between From and To.
	Gaps, Notes []Gap

	snapshot *Snapshot
	// starts is From alone, unless each source has a start of its own.
	starts []*AsOf
}

// Complete reports whether everything was read at both ends, and in between.
func (d *Diff) Complete() bool {
	return len(d.Gaps) == 0 && d.To.Complete() && (d.LastRun || d.From.Complete())
}

// Diff compares two times. A zero until is the present. If since is before
// anything was recorded, each source is compared with its first record.
func (s *Snapshot) Diff(ctx context.Context, since, until time.Time, scope Scope) (*Diff, error) {
	records, err := s.checkPeriod(since, until, scope)
	if err != nil {
		return nil, err
	}
	d := &Diff{snapshot: s}
	d.To, err = s.asOf(ctx, until, scope, records)
	if err != nil {
		return nil, err
	}
	refusal := s.checkTime(since, records)
	if early, ok := errors.AsType[*TimeError](refusal); ok && early.Cause == BeforeFirstRecord {
		return d, d.startAtFirstRecords(ctx, records)
	}
	if refusal != nil {
		return nil, refusal
	}
	d.From, err = s.asOf(ctx, since, scope, records)
	d.starts, d.Gaps = []*AsOf{d.From}, nothingRead(since, d.To)
	return d, err
}

func (d *Diff) startAtFirstRecords(ctx context.Context, records []*sourceRecord) error {
	for _, r := range records {
		if r.firstAt.After(d.To.Now) && !d.To.At.IsZero() {
			continue
		}
		d.Notes = append(d.Notes, Gap{Cause: NotYetRecorded, Source: r.Source, Until: r.firstAt})
		start := versioning.Later(r.firstAt, r.historySince)
		if start.After(r.firstAt) {
			d.Gaps = append(d.Gaps, Gap{Cause: Pruned, Source: r.Source, Until: start})
		}
		if err := d.addStart(ctx, r, start); err != nil {
			return err
		}
	}
	return nil
}

// addStart gives one source a start of its own. From is then the earliest, with
// the gaps of all.
func (d *Diff) addStart(ctx context.Context, r *sourceRecord, at time.Time) error {
	scope := d.To.Scope
	scope.Clusters = []string{r.Cluster}
	start, err := d.snapshot.asOf(ctx, at, scope, []*sourceRecord{r})
	if err != nil {
		return err
	}
	d.starts = append(d.starts, start)
	if d.From == nil {
		d.From = &AsOf{At: at, Scope: d.To.Scope}
	}
	d.From.At = versioning.Earlier(d.From.At, at)
	d.From.Now = d.From.At
	d.From.Coverage = append(d.From.Coverage, start.Coverage...)
	for _, gap := range start.Gaps {
		// What this source does not collect, another of its cluster may.
		if gap.Source == r.Source {
			d.From.Gaps = append(d.From.Gaps, gap)
		}
	}
	return nil
}

// LastRun returns what the last command to write the store changed, in every
// cluster that it read.
func (s *Snapshot) LastRun(ctx context.Context, scope Scope) (*Diff, error) {
	if s.dialect.LastRuns == "" {
		return nil, ErrNoLastRun
	}
	records, err := s.sourcesIn(scope)
	if err != nil {
		return nil, err
	}
	q := s.newQuery()
	var visible []string
	for _, r := range records {
		visible = append(visible, r.Cluster)
	}
	began := map[Source]time.Time{}
	text := fmt.Sprintf(s.dialect.LastRuns, q.in("cluster", visible))
	err = s.tx.Each(ctx, text, q.Args, func(scan backend.Scanner) error {
		var source Source
		var at time.Time
		err := scan(source.fields(timeField(&at))...)
		began[source] = at
		return err
	})
	if err != nil {
		return nil, err
	}
	records = slices.DeleteFunc(slices.Clone(records), func(r *sourceRecord) bool { return began[r.Source].IsZero() })
	if len(records) == 0 {
		return nil, ErrNoLastRun
	}
	d := &Diff{snapshot: s, LastRun: true}
	d.To, err = s.asOf(ctx, time.Time{}, scope, records)
	if err != nil {
		return nil, err
	}
	// What a run changed does not depend on the partitions that it left alone.
	d.To.Gaps = slices.DeleteFunc(d.To.Gaps, func(gap Gap) bool { return gap.Cause == LeftOut })
	for _, r := range records {
		before := began[r.Source].Add(-versioning.Tick)
		if before.Before(r.keptFrom()) {
			return nil, fmt.Errorf("the last run began too long ago: %w", &TimeError{At: before, Limit: r.historySince, Cause: BeforeKept})
		}
		if err := d.addStart(ctx, r, before); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// Each visits the changes whose row passes the filter before or after, in order
// of source and ID. It keeps none of them, and may be called again.
func (d *Diff) Each(ctx context.Context, filter *Filter, visit func(Change) error) error {
	filter.reset(d.To.Now)
	filtered := func(change Change) error {
		if !filter.passesChange(change) {
			return nil
		}
		return visit(change)
	}
	if d.Clusters != nil {
		return d.eachBetweenClusters(ctx, filter, filtered)
	}
	for _, from := range d.starts {
		if err := d.eachSince(ctx, from, filter, filtered); err != nil {
			return err
		}
	}
	return nil
}

// eachSince reads only the versions that began or ended between the two times,
// so its cost follows the changes and not the size of the store.
func (d *Diff) eachSince(ctx context.Context, from *AsOf, filter *Filter, visit func(Change) error) error {
	q := d.snapshot.newQuery()
	since, until := q.Arg(from.At), q.Arg(cmp.Or(d.To.At, forever))
	ended := `valid_to > ` + since + ` AND valid_to <= ` + until + ` AND coalesce(valid_from <= ` + since + `, FALSE)`
	began := `valid_from > ` + since + ` AND valid_from <= ` + until + ` AND coalesce(valid_to > ` + until + `, TRUE)`
	chosen := filter.condition(q, false)
	// SQLite keeps no statistics. For it the times are the better key, unless the question names its objects.
	q.hasKey = q.hasKey || q.dialect.PastByName
	text := `SELECT ` + versionColumns + ` FROM ` + q.dialect.Versions + ` r WHERE (` + ended + ` OR ` + began + `) AND ` + chosen + ` AND ` + q.within(from.Scope) +
		` ORDER BY ` + q.order(backend.Source+", resource_id, target_namespace, target_name") + `, valid_from`
	// One object has at most a few versions here: its UIDs' first and last.
	var versions []*Version
	flush := func() error {
		changes, err := d.pair(ctx, from, versions)
		versions = nil
		for i := 0; err == nil && i < len(changes); i++ {
			err = visit(changes[i])
		}
		return err
	}
	err := d.snapshot.streamVersions(ctx, text, q, func(v *Version) error {
		if from.sources[v.Source] == nil || d.To.sources[v.Source] == nil {
			return nil
		}
		if len(versions) > 0 && (!sameObject(versions[0], v) || versions[0].Source != v.Source || versions[0].Target != v.Target) {
			if err := flush(); err != nil {
				return err
			}
		}
		versions = append(versions, v)
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// pair matches one row's versions by UID. Of an object that was made anew, the
// removal comes first.
func (d *Diff) pair(ctx context.Context, from *AsOf, versions []*Version) ([]Change, error) {
	var pairs, changes []Change
	for _, v := range versions {
		at := slices.IndexFunc(pairs, func(c Change) bool { return c.Version().UID == v.UID })
		switch {
		case !v.Since.After(from.At):
			pairs = append(pairs, Change{Before: v})
		case at < 0:
			pairs = append(pairs, Change{After: v})
		default:
			pairs[at].After = v
		}
	}
	for _, change := range pairs {
		switch {
		case change.Before == nil:
			change.Verb, change.Unproven = Added, !d.wasAbsent(from, change.After)
		case change.After == nil:
			ending, err := d.snapshot.lastEnding(ctx, change.Before, d.To.At)
			if err != nil {
				return nil, err
			}
			if ending == Moved {
				continue
			}
			change.Verb, change.Unproven = Removed, ending != Deleted
		case len(change.Differences()) > 0:
			change.Verb = Changed
		default:
			// It changed and changed back, or only its profile did.
			continue
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// wasAbsent reports whether a row's object would have had a row at the start,
// had it been there. The rule is versioning's for a new row.
func (d *Diff) wasAbsent(from *AsOf, v *Version) bool {
	source := from.sources[v.Source]
	before, after := source.governing(v.Target, v.Namespace), d.To.sources[v.Source].governing(v.Target, v.Namespace)
	if before == nil || before.State != inventory.Complete || !before.isAskedFor() {
		return false
	}
	filtered := slices.ContainsFunc(source.targets[v.Target], func(target targetKind) bool { return target.Filtered })
	return !filtered && (after == nil || after.OptedOut >= before.OptedOut)
}

// lastEnding follows a row from one of its versions to its end, by until.
func (s *Snapshot) lastEnding(ctx context.Context, v *Version, until time.Time) (Event, error) {
	last := v
	if continues(v.Ended) {
		later := lookup{scope: Scope{Clusters: []string{v.Cluster}}, ids: []string{v.ID()}, since: v.Until, at: until}
		err := s.find(ctx, later, func(next *Version) error {
			if next.Source == v.Source && next.Key() == v.Key() {
				last = next
			}
			return nil
		})
		if err != nil {
			return "", err
		}
	}
	err := s.explain(ctx, last)
	return last.Ended, err
}
