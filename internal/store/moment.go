package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kollect/kollect/internal/inventory"
)

// clockSlack lets a time be a little ahead of this machine's clock.
const clockSlack = time.Minute

var errNoHistory = errors.New("this sink keeps no history, so only the present can be asked about: set postgres.history: true in it")

// Reading is one version of a partition's coverage.
type Reading struct {
	Source
	inventory.Entry
	// CheckedAt is when the partition was last read, or tried.
	CheckedAt time.Time
	// Until is zero while the version holds.
	Since, Until time.Time
}

// Moment is a time, and how far an answer about it can be trusted.
type Moment struct {
	// At is zero for the present.
	At time.Time
	// Now is At, or the clock's time for the present.
	Now time.Time
	// Readings are in order of source and partition.
	Readings []Reading
	// Unknown explains each source whose state at that time is not kept, and
	// that the answer therefore leaves out.
	Unknown []string
	// Notes name the sources and the namespaces that were not being collected.
	Notes []string

	scope Scope
	// sources has those that the answer speaks for, with all of their coverage.
	sources map[Source]inventory.Coverage
}

// Complete reports whether everything was readable, and is known.
func (m *Moment) Complete() bool { return len(m.Unknown) == 0 && len(m.Gaps()) == 0 }

// Gaps returns the readings that are not complete.
func (m *Moment) Gaps() []Reading {
	return slices.DeleteFunc(slices.Clone(m.Readings), func(r Reading) bool { return r.State == inventory.Complete })
}

// Freshness is when a source was last read.
type Freshness struct {
	Source
	// Oldest differs from Latest if the last run left partitions out.
	Latest, Oldest time.Time
	Gaps           int
}

// Freshness sums up the readings by source.
func (m *Moment) Freshness() []Freshness {
	var all []Freshness
	for _, reading := range m.Readings {
		if len(all) == 0 || all[len(all)-1].Source != reading.Source {
			all = append(all, Freshness{Source: reading.Source, Oldest: reading.CheckedAt})
		}
		f := &all[len(all)-1]
		f.Latest, f.Oldest = later(f.Latest, reading.CheckedAt), earlier(f.Oldest, reading.CheckedAt)
		if reading.State != inventory.Complete {
			f.Gaps++
		}
	}
	return all
}

// sees reports whether a row that the coverage lacks would have been found.
func sees(coverage inventory.Coverage, partition inventory.Partition) bool {
	entry, found := coverage.Governing(partition)
	return found && entry.State == inventory.Complete && entry.Reason != inventory.ReasonNotSelected
}

// asksFor reports whether the partition was wanted, whether or not it was read.
func asksFor(coverage inventory.Coverage, partition inventory.Partition) bool {
	entry, found := coverage.Governing(partition)
	return found && entry.Reason != inventory.ReasonNotSelected
}

// Moment looks at a time, or at the present if that is zero. A time about
// which nothing is known is an error, so that no answer is wrongly empty.
func (s *Store) Moment(ctx context.Context, at time.Time, scope Scope) (*Moment, error) {
	records, err := s.recordsIn(scope)
	if err != nil {
		return nil, err
	}
	m, refusal := s.newMoment(at, scope, records)
	if refusal != nil {
		return nil, refusal
	}
	return m, s.readCoverage(ctx, m, records)
}

// newMoment sorts out the sources. The refusal comes if none had a known state.
func (s *Store) newMoment(at time.Time, scope Scope, records []record) (m *Moment, refusal error) {
	m = &Moment{At: at, Now: cmp.Or(at, s.now), scope: scope, sources: map[Source]inventory.Coverage{}}
	var first, last, kept time.Time
	answerable := at.IsZero()
	for _, r := range records {
		first, last = earlier(cmp.Or(first, r.firstAt), r.firstAt), later(last, r.lastAt)
		switch {
		case at.IsZero():
			m.sources[r.Source] = nil
		case at.Before(r.firstAt):
			m.sources[r.Source] = nil
			m.Notes = append(m.Notes, fmt.Sprintf("%s was first recorded later, at %s", r.Source, Rounded(r.firstAt)))
		case r.historySince.IsZero():
			m.Unknown = append(m.Unknown, fmt.Sprintf("%s is left out: its sink keeps no history", r.Source))
		case at.Before(r.historySince):
			kept = earlier(cmp.Or(kept, r.historySince), r.historySince)
			m.Unknown = append(m.Unknown, fmt.Sprintf("%s is left out: its history is kept from %s", r.Source, Rounded(r.historySince)))
		default:
			m.sources[r.Source], answerable = nil, true
		}
	}
	switch {
	case at.After(later(s.now, last).Add(clockSlack)):
		return m, fmt.Errorf("%s is in the future", Rounded(at))
	case answerable:
		return m, nil
	case !kept.IsZero():
		return m, fmt.Errorf("%s is before what is kept: history starts at %s, and anything earlier was pruned or never kept", spell(at), Rounded(kept))
	case len(m.Unknown) > 0 || s.rowVersions == "":
		return m, errNoHistory
	}
	return m, fmt.Errorf("%s is before the first record, which is from %s", spell(at), Rounded(first))
}

// spell rounds down, for a time that is said to be before a rounded one.
func spell(at time.Time) string { return at.UTC().Format(time.RFC3339) }

func (s *Store) readCoverage(ctx context.Context, m *Moment, records []record) error {
	q := s.newQuery(`SELECT ` + readingColumns + ` FROM `)
	if m.At.IsZero() {
		q.text += s.coverage + ` WHERE TRUE`
	} else {
		q.text += s.coverageVersions + ` WHERE ` + q.validAt(m.At)
	}
	q.text += ` AND ` + q.in("cluster", m.scope.Clusters)
	readings, err := s.readings(ctx, q)
	if err != nil {
		return err
	}
	readings = slices.DeleteFunc(readings, func(r Reading) bool { return !m.speaksFor(r.Source) })
	for _, reading := range readings {
		m.sources[reading.Source] = append(m.sources[reading.Source], reading.Entry)
	}
	anyCoverage := len(readings) > 0
	m.Readings = slices.DeleteFunc(readings, func(r Reading) bool { return !m.concerns(r) })
	for _, r := range records {
		// A retired inventory is worth a word only to someone who may have expected it.
		if m.speaksFor(r.Source) && m.sources[r.Source] == nil && !m.Now.Before(r.firstAt) && (len(m.scope.Clusters) > 0 || !anyCoverage) {
			m.Notes = append(m.Notes, fmt.Sprintf("%s was not being collected: it was forgotten, or its inventory was deleted", r.Source))
		}
	}
	if anyCoverage {
		m.noteUncollected()
	}
	if m.At.IsZero() {
		return nil
	}
	return s.backdate(ctx, m)
}

// noteUncollected names each namespace in scope that no target asked for, which
// would otherwise pass for an empty one.
func (m *Moment) noteUncollected() {
	lack := "is not collected"
	if !m.At.IsZero() {
		lack = "was not being collected at " + Rounded(m.At)
	}
	if len(m.scope.Clusters) > 0 {
		lack += " in " + someOf(m.scope.Clusters)
	}
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(m.scope.Namespaces))) {
		asked := func(r Reading) bool {
			return asksFor(m.sources[r.Source], inventory.Partition{Target: r.Target, Namespace: namespace})
		}
		if namespace != "" && !slices.ContainsFunc(m.Readings, asked) {
			m.Notes = append(m.Notes, fmt.Sprintf("namespace %s %s, so this does not say what it holds", namespace, lack))
		}
	}
}

func (m *Moment) speaksFor(source Source) bool {
	_, known := m.sources[source]
	return known
}

// concerns reports whether a reading governs any namespace in scope.
func (m *Moment) concerns(reading Reading) bool {
	return len(m.scope.Namespaces) == 0 || slices.ContainsFunc(m.scope.Namespaces, func(namespace string) bool {
		entry, _ := m.sources[reading.Source].Governing(inventory.Partition{Target: reading.Target, Namespace: namespace})
		return entry == reading.Entry
	})
}

// backdate sets each CheckedAt to what it was at the moment.
func (s *Store) backdate(ctx context.Context, m *Moment) error {
	q := s.newQuery(`SELECT ` + sourceColumns + `, max(last_at) FROM ` + s.runs)
	q.text += ` WHERE first_at <= ` + q.arg(m.At) + ` AND ` + q.in("cluster", m.scope.Clusters) + ` GROUP BY ` + sourceColumns
	lastRun, err := s.timesBySource(ctx, q)
	for i, r := range m.Readings {
		m.Readings[i].CheckedAt = earlier(r.CheckedAt, later(r.Since, earlier(lastRun[r.Source], m.At)))
	}
	return err
}

// timesBySource reads the answer to a query for sourceColumns and a time.
func (s *Store) timesBySource(ctx context.Context, q *query) (map[Source]time.Time, error) {
	times := map[Source]time.Time{}
	return times, s.each(ctx, q, func(scan scanner) error {
		var source Source
		var at time.Time
		err := scan(&source.Cluster, &source.Inventory.Namespace, &source.Inventory.Name, instant{&at})
		times[source] = at
		return err
	})
}

func (s *Store) readings(ctx context.Context, q *query) ([]Reading, error) {
	var readings []Reading
	err := s.each(ctx, q, func(scan scanner) error {
		var r Reading
		err := scan(&r.Cluster, &r.Inventory.Namespace, &r.Inventory.Name, &r.Target.Namespace, &r.Target.Name, &r.Namespace,
			&r.State, &r.Reason, instant{&r.CheckedAt}, instant{&r.Since}, instant{&r.Until})
		readings = append(readings, r)
		return err
	})
	slices.SortFunc(readings, func(a, b Reading) int {
		return cmp.Or(a.compare(b.Source), a.Compare(b.Partition), a.Since.Compare(b.Since))
	})
	return readings, err
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
