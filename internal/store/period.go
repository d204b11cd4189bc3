package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/store/backend"
	"github.com/kollect/kollect/internal/store/versioning"
)

// Period is a length of time, and how far an answer about all of it can be trusted.
type Period struct {
	// Until is never zero.
	Since, Until time.Time
	// To is the end of the period. Its gaps and notes are among those below.
	To          *AsOf
	Gaps, Notes []Gap
	// Spells are in order of source and time.
	Spells []Spell
}

// Complete reports whether all that the question needs was read throughout.
func (p *Period) Complete() bool { return len(p.Gaps) == 0 }

// SpellState says how a source was being read.
type SpellState string

// While a source is Watched every change is seen, and while it is PolledOnly
// those that last until the next read. While it is Absent nothing is.
const (
	Watched    SpellState = "watched"
	PolledOnly SpellState = "polled"
	Absent     SpellState = "absent"
)

// Spell is a part of a period in which a source was read in one way.
type Spell struct {
	Source
	State        SpellState
	Since, Until time.Time
	// Reads counts the runs of a spell that was only polled.
	Reads int
}

// Period looks at the time from since to until, or to the present if that is
// zero. A start before anything that is kept is moved up to that.
func (s *Snapshot) Period(ctx context.Context, since, until time.Time, scope Scope) (*Period, error) {
	records, err := s.checkPeriod(since, until, scope)
	if err != nil {
		return nil, err
	}
	to, err := s.asOf(ctx, until, scope, records)
	if err != nil {
		return nil, err
	}
	p := &Period{Since: since, Until: to.Now, To: to}
	var earliest time.Time
	for _, r := range records {
		if until.IsZero() {
			// A collector's clock may be a little ahead of this one.
			p.Until = versioning.Later(p.Until, r.lastAt)
		}
		switch {
		case r.historySince.IsZero():
			p.Gaps = append(p.Gaps, Gap{Cause: NoHistory, Source: r.Source})
			continue
		case since.Before(r.keptFrom()):
			p.Gaps = append(p.Gaps, Gap{Cause: Pruned, Source: r.Source, Until: r.historySince})
		case since.Before(r.firstAt):
			p.Notes = append(p.Notes, Gap{Cause: NotYetRecorded, Source: r.Source, Until: r.firstAt})
		}
		earliest = versioning.Earlier(cmp.Or(earliest, r.historySince), r.historySince)
	}
	if earliest.IsZero() {
		return nil, ErrNoHistory
	}
	p.Since = versioning.Later(since, earliest.Add(-versioning.Tick))
	histories, err := s.readHistories(ctx, p, records)
	if err != nil {
		return nil, err
	}
	for _, cluster := range slices.Sorted(maps.Keys(histories)) {
		if err := s.judgeHistories(ctx, p, histories[cluster]); err != nil {
			return nil, err
		}
	}
	p.Gaps = append(p.Gaps, nothingRead(p.Since, to)...)
	p.Gaps = appendUnlisted(p.Gaps, to.Gaps, p.Gaps)
	p.Notes = appendUnlisted(p.Notes, to.Notes, p.Gaps)
	return p, nil
}

func (s *Snapshot) checkPeriod(since, until time.Time, scope Scope) ([]*sourceRecord, error) {
	records, err := s.sourcesIn(scope)
	switch {
	case err != nil:
		return nil, err
	case s.dialect.Versions == "":
		return nil, ErrNoHistory
	case !until.IsZero() && until.Before(since):
		return nil, &TimeError{At: since, Limit: until, Cause: AfterUntil}
	case since.After(s.now):
		if err := s.checkTime(since, records); err != nil {
			return nil, err
		}
	}
	return records, s.checkTime(until, records)
}

// withoutTimes leaves what makes two gaps the same trouble.
func (g Gap) withoutTimes() Gap {
	g.Since, g.Until, g.Count = time.Time{}, time.Time{}, 0
	return g
}

// appendUnlisted adds the gaps of a period's end that are in neither list yet.
func appendUnlisted(list, more, others []Gap) []Gap {
	listed := map[Gap]bool{}
	for _, gap := range slices.Concat(list, others) {
		listed[gap.withoutTimes()] = true
	}
	for _, gap := range more {
		if !listed[gap.withoutTimes()] {
			list = append(list, gap)
		}
	}
	return list
}

// nothingRead finds the sources that only poll, and did not between since and to.
// That nothing changed in them is then not known.
func nothingRead(since time.Time, to *AsOf) (gaps []Gap) {
	for _, f := range to.Freshness() {
		source := to.sources[f.Source]
		if source.run.Mode != sink.Watching && !source.run.Last.After(since) && to.Now.After(since) && !f.Latest.IsZero() {
			gaps = append(gaps, Gap{Cause: NothingRead, Source: f.Source, Since: f.Latest})
		}
	}
	return gaps
}

// sourceHistory is what a source did during a period.
type sourceHistory struct {
	*sourceRecord
	// runs begin with the last one to have begun before the period.
	runs     []versioning.Run
	coverage []CoverageVersion
}

// readHistories returns those of each cluster.
func (s *Snapshot) readHistories(ctx context.Context, p *Period, records []*sourceRecord) (map[string][]*sourceHistory, error) {
	q := s.newQuery()
	coverage, err := s.readCoverage(ctx, q, s.dialect.CoverageVersions+` c WHERE `+q.heldDuring(p.Since, p.Until)+` AND `+q.in("cluster", p.To.Scope.Clusters))
	if err != nil {
		return nil, err
	}
	coverageOf := coverageBySource(coverage)
	histories, bySource := map[string][]*sourceHistory{}, map[Source]*sourceHistory{}
	for _, r := range records {
		if !r.historySince.IsZero() {
			bySource[r.Source] = &sourceHistory{sourceRecord: r, coverage: coverageOf[r.Source]}
			histories[r.Cluster] = append(histories[r.Cluster], bySource[r.Source])
		}
	}
	q = s.newQuery()
	text := `SELECT i.cluster, i.inventory_namespace, i.inventory_name, ` + runColumns + `
		FROM ` + s.dialect.Inventories + ` i CROSS JOIN ` + s.dialect.Runs + ` r
		WHERE ` + sameSource("r") + ` AND r.first_at >= coalesce(` + q.lastRunStart(p.Since) + `, i.first_at) AND r.first_at <= ` + q.Arg(p.Until) + `
			AND ` + q.in("i.cluster", p.To.Scope.Clusters) + ` ORDER BY r.first_at`
	return histories, s.tx.Each(ctx, text, q.Args, func(scan backend.Scanner) error {
		var source Source
		var run versioning.Run
		err := scan(source.fields(runFields(&run)...)...)
		if history := bySource[source]; history != nil {
			history.runs = append(history.runs, run)
		}
		return err
	})
}

// runsBy counts the runs that had begun by a time.
func (h *sourceHistory) runsBy(at time.Time) int {
	count, _ := slices.BinarySearchFunc(h.runs, at.Add(versioning.Tick), func(run versioning.Run, at time.Time) int { return run.First.Compare(at) })
	return count
}

// turns returns the times at which what is known of the source may have changed.
func (h *sourceHistory) turns() (times []time.Time) {
	for _, c := range h.coverage {
		times = append(times, c.Since, c.Until)
		// The first run after its last check left the partition out.
		if next := h.runsBy(c.CheckedAt); next < len(h.runs) {
			times = append(times, h.runs[next].First)
		}
	}
	for i, run := range h.runs {
		if i == 0 || run.Targets != h.runs[i-1].Targets {
			times = append(times, run.First)
		}
	}
	return times
}

func (s *Snapshot) stateAt(ctx context.Context, h *sourceHistory, at time.Time) (*sourceState, error) {
	state := &sourceState{sourceRecord: h.sourceRecord}
	if count := h.runsBy(at); count > 0 {
		state.run = h.runs[count-1]
	}
	for _, c := range h.coverage {
		if c.heldAt(at) && !at.Before(h.historySince) {
			state.coverage = append(state.coverage, c)
		}
	}
	state.backdate(at)
	return state, s.describeTargets(ctx, state)
}

// judgeHistories judges one cluster at each turn, as AsOf would, and joins what
// it finds into gaps that have a start and an end.
func (s *Snapshot) judgeHistories(ctx context.Context, p *Period, histories []*sourceHistory) error {
	turns := []time.Time{p.Since}
	for _, h := range histories {
		turns = append(turns, slices.DeleteFunc(h.turns(), func(at time.Time) bool { return !at.After(p.Since) || at.After(p.Until) })...)
	}
	slices.SortFunc(turns, time.Time.Compare)
	// open has the place in p.Gaps of each gap that lasts so far.
	open, concerned := map[Gap]int{}, map[Source]bool{}
	for _, at := range slices.CompactFunc(turns, time.Time.Equal) {
		asOf := &AsOf{At: at, Now: at, Scope: p.To.Scope}
		var cluster clusterState
		for _, h := range histories {
			state, err := s.stateAt(ctx, h, at)
			if err != nil {
				return err
			}
			cluster = append(cluster, state)
		}
		cluster.markSuperseded()
		for _, source := range cluster {
			asOf.judgeSource(source, false)
		}
		for _, c := range asOf.Coverage {
			concerned[c.Source] = concerned[c.Source] || c.isAskedFor()
		}
		lasting := map[Gap]int{}
		for _, gap := range append(asOf.Gaps, cluster.uncollected(asOf.Scope)...) {
			place, found := open[gap.withoutTimes()]
			if !found {
				place, gap.Since = len(p.Gaps), cmp.Or(gap.Since, at)
				p.Gaps = append(p.Gaps, gap)
			}
			lasting[gap.withoutTimes()] = place
		}
		for key, place := range open {
			if _, lasts := lasting[key]; !lasts {
				p.Gaps[place].Until = at
			}
		}
		open = lasting
	}
	for _, h := range histories {
		if concerned[h.Source] {
			p.addSpells(h)
		}
	}
	return nil
}

// addSpells divides the period by how a source was read, up to its retirement.
func (p *Period) addSpells(h *sourceHistory) {
	var end time.Time
	for _, c := range h.coverage {
		if c.Reason != inventory.ReasonInventoryRemoved {
			end = versioning.Later(end, versioning.Earlier(cmp.Or(c.Until, p.Until), p.Until))
		}
	}
	first := len(p.Spells)
	add := func(state SpellState, since, until time.Time, reads int) {
		since, until = versioning.Later(since, p.Since), versioning.Earlier(until, end)
		last := len(p.Spells) - 1
		switch {
		case until.Before(since) || until.Equal(since) && reads == 0:
		case last >= first && p.Spells[last].State == state:
			p.Spells[last].Until = until
			p.Spells[last].Reads += reads
		default:
			p.Spells = append(p.Spells, Spell{Source: h.Source, State: state, Since: since, Until: until, Reads: reads})
		}
	}
	atEnd := p.To.sources[h.Source]
	for i, run := range h.runs {
		next, broke := end, atEnd != nil && atEnd.away
		if i+1 < len(h.runs) {
			next, broke = h.runs[i+1].First, true
		}
		switch {
		case run.Mode == sink.Watching && broke:
			add(Watched, run.First, run.Last, 0)
			add(Absent, run.Last, next, 0)
		case run.Mode == sink.Watching:
			add(Watched, run.First, next, 0)
		case run.Mode == versioning.Stopped:
			add(Watched, run.First, run.Last, 0)
			add(PolledOnly, run.Last, next, 0)
		case run.First.After(p.Since):
			add(PolledOnly, run.First, next, 1)
		default:
			add(PolledOnly, run.First, next, 0)
		}
	}
	for _, spell := range p.Spells[first:] {
		gap := Gap{Source: h.Source, Since: spell.Since, Until: spell.Until, Count: spell.Reads}
		if spell.Until.Equal(p.Until) {
			gap.Until = time.Time{}
		}
		switch spell.State {
		case Absent:
			gap.Cause = Away
			p.Gaps = append(p.Gaps, gap)
		case PolledOnly:
			gap.Cause = Polled
			p.Notes = append(p.Notes, gap)
		}
	}
}
