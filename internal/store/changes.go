package store

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kollect/kollect/internal/inventory/diff"
	"github.com/kollect/kollect/internal/store/backend"
	"github.com/kollect/kollect/internal/store/index"
	"github.com/kollect/kollect/internal/store/versioning"
)

// ChangeQuery chooses from the timeline. Snapshot.Period gives its coverage.
type ChangeQuery struct {
	// A change is after Since and not after Until. Either may be zero.
	Since, Until time.Time
	Scope        Scope
	Filter       *Filter
	IDs          []string
	Managers     []string
	// A change must differ in one of Attributes, if there are any, and in one that
	// is not ignored. An addition or a removal differs in all that the row has.
	Attributes, IgnoreAttributes []string
	// Owned adds the Pods, ReplicaSets and Jobs that only carry out what their
	// owner says. A query that names their kind or their ID has them anyway.
	Owned bool
	// Rereads adds what is no change of an object: a version that an edited
	// profile made, the end of a row that another target has taken over, and a
	// change that another row of the object has already given.
	Rereads     bool
	NewestFirst bool
	// Uses is set by a caller that picks among the changes. One that it does not
	// use then hides no change of another row of the same object.
	Uses func(Change) bool
}

// changeKey is a change's place in the timeline. At one time, the ends of rows
// come before the starts of versions.
type changeKey struct {
	Micros  int64 `json:"t"`
	IsStart bool  `json:"s,omitzero"`
	Number  int64 `json:"n,omitzero"`
}

func keyOf(c Change) changeKey {
	return changeKey{Micros: c.Time.UnixMicro(), IsStart: c.After != nil, Number: c.Version().number}
}

func (k changeKey) compare(other changeKey) int {
	rank := func(k changeKey) int {
		if k.IsStart {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(k.Micros, other.Micros), cmp.Compare(rank(k), rank(other)), cmp.Compare(k.Number, other.Number))
}

// timeline reads one query's changes, a chunk at a time.
type timeline struct {
	*Snapshot
	ChangeQuery
	// source, if not nil, is the only one to read.
	source *Source
	// after is the last change that was read, or nil.
	after *changeKey
}

func (s *Snapshot) newTimeline(query ChangeQuery) (*timeline, error) {
	if s.dialect.Versions == "" {
		return nil, ErrNoHistory
	}
	if !query.Until.IsZero() && query.Until.Before(query.Since) {
		return nil, &TimeError{At: query.Since, Limit: query.Until, Cause: AfterUntil}
	}
	if _, err := s.sourcesIn(query.Scope); err != nil {
		return nil, err
	}
	query.Scope = query.Filter.Narrow(query.Scope)
	query.Filter.reset(cmp.Or(query.Until, s.now))
	return &timeline{Snapshot: s, ChangeQuery: query}, nil
}

// Changes visits every change in order of time, also those that were undone.
func (s *Snapshot) Changes(ctx context.Context, query ChangeQuery, visit func(Change) error) error {
	t, err := s.newTimeline(query)
	for more := true; more && err == nil; {
		var changes []Change
		changes, more, err = t.take(ctx, backend.Chunk)
		for i := 0; err == nil && i < len(changes); i++ {
			err = visit(changes[i])
		}
	}
	return err
}

// changePlace is where a page of changes begins.
type changePlace struct {
	Last changeKey `json:"last"`
	// Since is the first page's, which may have been given as an age.
	Since time.Time `json:"since,omitzero"`
}

// ChangePage returns some of the changes. Its later pages are of the first
// page's period, and so have none that came after that was read.
func (s *Snapshot) ChangePage(ctx context.Context, query ChangeQuery, page Page) (*Paged[Change], error) {
	cursor, err := parseCursor[changePlace](page.Cursor)
	if err != nil {
		return nil, err
	}
	var after *changeKey
	if cursor.After != nil {
		after, query.Since = &cursor.After.Last, cursor.After.Since
	}
	query.Until = cmp.Or(query.Until, cursor.At)
	t, err := s.newTimeline(query)
	if err != nil {
		return nil, err
	}
	t.after = after
	changes, _, err := t.take(ctx, page.size()+1)
	if err != nil {
		return nil, err
	}
	paged := &Paged[Change]{Items: changes, Since: query.Since}
	if len(changes) > page.size() {
		paged.Items = changes[:page.size()]
		place := changePlace{Last: keyOf(paged.Items[page.size()-1]), Since: query.Since}
		paged.Next = encodeCursor(cmp.Or(query.Until, s.lastWrite()), place)
	}
	return paged, nil
}

// take returns up to limit changes, and whether there may be more.
func (t *timeline) take(ctx context.Context, limit int) (taken []Change, more bool, err error) {
	for size := min(limit, backend.Chunk); ; size = backend.Chunk {
		chunk, err := t.readChunk(ctx, size)
		if err != nil {
			return nil, false, err
		}
		shared, err := t.readShared(ctx, chunk)
		if err != nil {
			return nil, false, err
		}
		for _, change := range chunk {
			key := keyOf(change)
			t.after = &key
			if t.keeps(change) && !t.isEcho(change, shared[objectKeyOf(change.Version())]) {
				taken = append(taken, change)
			}
			if len(taken) == limit {
				return taken, true, nil
			}
		}
		if len(chunk) < size {
			return taken, false, nil
		}
	}
}

// readChunk merges the next starts of versions with the next ends of rows.
func (t *timeline) readChunk(ctx context.Context, size int) ([]Change, error) {
	starts, err := t.readSide(ctx, true, size, time.Time{})
	if err != nil {
		return nil, err
	}
	// Ends may be rare, and those past the last start would not be used.
	var bound time.Time
	if len(starts) == size {
		bound = starts[size-1].Since
	}
	ends, err := t.readSide(ctx, false, size, bound)
	if err != nil {
		return nil, err
	}
	var chunk []Change
	for _, v := range starts {
		chunk = append(chunk, Change{After: v, Time: v.Since})
	}
	for _, v := range ends {
		chunk = append(chunk, Change{Before: v, Time: v.Until})
	}
	slices.SortFunc(chunk, func(a, b Change) int { return keyOf(a).compare(keyOf(b)) })
	if t.NewestFirst {
		slices.Reverse(chunk)
	}
	chunk = chunk[:min(len(chunk), size)]
	return chunk, t.describe(ctx, chunk)
}

func timeColumn(starts bool) string {
	if starts {
		return "valid_from"
	}
	return "valid_to"
}

// readSide reads the next starts or ends, up to a bound if that is not zero.
func (t *timeline) readSide(ctx context.Context, starts bool, size int, bound time.Time) ([]*Version, error) {
	column, next, within, order := timeColumn(starts), ">", "<=", ""
	if t.NewestFirst {
		next, within, order = "<", ">=", " DESC"
	}
	read := func(limit int, place func(*query) string) ([]*Version, error) {
		q := t.newQuery()
		text := `SELECT ` + versionColumns + ` FROM ` + t.from(q, starts, place(q))
		if !bound.IsZero() {
			text += fmt.Sprintf(" AND %s %s %s", column, within, q.Arg(bound))
		}
		return t.readVersions(ctx, fmt.Sprintf("%s ORDER BY %s%s, version_id%s LIMIT %d", text, column, order, order, limit), q)
	}
	if t.after == nil {
		return read(size, func(*query) string { return "TRUE" })
	}
	at := time.UnixMicro(t.after.Micros)
	var versions []*Version
	if starts == t.after.IsStart {
		// One write may have very many changes, so its rest is found by number.
		var err error
		versions, err = read(size, func(q *query) string {
			return fmt.Sprintf("%s = %s AND version_id %s %d", column, q.Arg(at), next, t.after.Number)
		})
		if err != nil || len(versions) == size {
			return versions, err
		}
	} else if starts != t.NewestFirst {
		// This side's changes of that same time are all still to come.
		next += "="
	}
	later, err := read(size-len(versions), func(q *query) string { return fmt.Sprintf("%s %s %s", column, next, q.Arg(at)) })
	return append(versions, later...), err
}

// from starts a statement, after FROM, for the starts or the ends that the
// database can tell are wanted. The place comes first, since of two bounds on a
// column SQLite starts at the first.
func (t *timeline) from(q *query, starts bool, place string) string {
	column := timeColumn(starts)
	conditions := []string{place, column + " > " + q.Arg(cmp.Or(t.Since, time.Unix(0, 0))), t.Filter.condition(q, false)}
	if !t.Until.IsZero() {
		conditions = append(conditions, column+" <= "+q.Arg(t.Until))
	}
	if len(t.IDs) > 0 {
		conditions = append(conditions, q.hasID(t.IDs, false))
	}
	if t.source != nil {
		conditions = append(conditions, q.isSource(*t.source))
		// A feed reads a short time, which is a better key than any namespace.
		q.hasKey = true
	}
	conditions = append(conditions, q.within(t.Scope), t.kept(q, column))
	if !t.Owned && len(t.IDs) == 0 && !slices.ContainsFunc(t.Scope.kindNames(), index.MayBeOwned) {
		conditions = append(conditions, "NOT owned")
	}
	switch {
	case starts && !t.Rereads:
		conditions = append(conditions, versioning.StartIsChange)
	case !starts && !t.Rereads:
		conditions = append(conditions, versioning.EndIsChange)
	case !starts:
		conditions = append(conditions, fmt.Sprintf("coalesce(ended, '') NOT IN ('%s', '%s')", Modified, Redefined))
	}
	if len(t.Managers) > 0 {
		conditions = append(conditions, t.byManagers(q, starts))
	}
	return q.dialect.Versions + " r WHERE " + strings.Join(conditions, " AND ")
}

// kept leaves out what is left of the time before a source's history starts.
func (t *timeline) kept(q *query, column string) string {
	// Pruning gives all sources one start, so few need a condition of their own.
	byStart := map[time.Time][]*sourceRecord{}
	for _, r := range t.sources {
		if r.keptFrom().After(t.Since) {
			byStart[r.historySince] = append(byStart[r.historySince], r)
		}
	}
	var spoiled []string
	for _, r := range t.sources {
		switch sharing := byStart[r.historySince]; {
		case r.historySince.IsZero():
			spoiled = append(spoiled, q.isSource(r.Source))
		case len(sharing) == len(t.sources):
			return column + " > " + q.Arg(r.historySince)
		case slices.Contains(sharing, r):
			spoiled = append(spoiled, q.isSource(r.Source)+" AND "+column+" <= "+q.Arg(r.historySince))
		}
	}
	return "NOT " + q.anyOf(spoiled)
}

func (t *timeline) byManagers(q *query, starts bool) string {
	managers := `'["unknown"]'`
	if starts {
		managers = "coalesce(managers, " + managers + ")"
	}
	var conditions []string
	for _, name := range t.Managers {
		conditions = append(conditions, fmt.Sprintf("replace(%[1]s, %[2]s, '') <> %[1]s", managers, q.Arg(strconv.Quote(name))))
	}
	return q.anyOf(conditions)
}

// describe gives each change its verb, and the version that it replaced.
func (t *timeline) describe(ctx context.Context, chunk []Change) error {
	var numbers []string
	for _, change := range chunk {
		if change.After != nil && change.After.previous != 0 {
			numbers = append(numbers, strconv.FormatInt(change.After.previous, 10))
		}
	}
	replaced := map[int64]*Version{}
	if len(numbers) > 0 {
		q := t.newQuery()
		q.hasKey = true
		text := `SELECT ` + versionColumns + ` FROM ` + q.dialect.Versions + ` r WHERE version_id IN (` + strings.Join(numbers, ", ") + `) AND ` + q.within(Scope{})
		versions, err := t.readVersions(ctx, text, q)
		if err != nil {
			return err
		}
		for _, v := range versions {
			replaced[v.number] = v
		}
	}
	for i := range chunk {
		change := &chunk[i]
		if err := t.explain(ctx, change.Version()); err != nil {
			return err
		}
		switch after := change.After; {
		case after == nil:
			change.Verb, change.Unproven = Removed, change.Before.Ended != Deleted
		case replaced[after.previous] == nil:
			change.Verb, change.Unproven = Added, after.Began != Created
		case after.Began == Redefined:
			change.Verb, change.Before = Reread, replaced[after.previous]
		default:
			change.Verb, change.Before = Changed, replaced[after.previous]
		}
	}
	return nil
}

func (t *timeline) choosesByAttribute() bool { return len(t.Attributes)+len(t.IgnoreAttributes) > 0 }

// keeps applies what only Go can tell.
func (t *timeline) keeps(change Change) bool {
	// Scrubbing stored rows can leave a version that is the same as the one before.
	scrubbed := change.Verb == Changed && bytes.Equal(change.Before.AppendJSON(nil), change.After.AppendJSON(nil))
	if scrubbed || !t.Filter.passesChange(change) {
		return false
	}
	if !t.choosesByAttribute() {
		return true
	}
	differences := change.Differences()
	if change.Before == nil || change.After == nil {
		if len(t.Attributes) == 0 {
			return true
		}
		differences = diff.Compare(nil, change.Version().Values())
	}
	return slices.ContainsFunc(differences, func(d diff.Difference) bool {
		return (len(t.Attributes) == 0 || slices.Contains(t.Attributes, d.Name)) && !slices.Contains(t.IgnoreAttributes, d.Name)
	})
}
