package store

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kollect/kollect/internal/store/backend"
	"github.com/kollect/kollect/internal/store/versioning"
)

const (
	defaultPage = 100
	// MaxPage is the most that one page holds.
	MaxPage = 1000
)

// Page asks for a part of an answer.
type Page struct {
	// Limit is 100 if it is zero, and at most MaxPage.
	Limit int
	// Cursor is the Next of the page before, or empty for the first.
	Cursor string
}

func (p Page) size() int {
	if p.Limit <= 0 {
		return defaultPage
	}
	return min(p.Limit, MaxPage)
}

// Paged is a part of an answer. All the pages of one cursor are as of one time,
// unless a source keeps no history.
type Paged[T any] struct {
	Items []T
	// Next is empty on the last page.
	Next string
	AsOf *AsOf
	// Since is set for changes. It is where their period begins, as the first page fixed it.
	Since time.Time
}

// cursor has the time of an answer, and the key of the last item that was given.
type cursor[K any] struct {
	At    time.Time `json:"at,omitzero"`
	After *K        `json:"after"`
}

func encodeCursor[K any](at time.Time, after K) string {
	text, _ := json.Marshal(cursor[K]{at, &after}, jsontext.AllowInvalidUTF8(true)) // Keys are strings and numbers.
	return base64.RawURLEncoding.EncodeToString(text)
}

func parseCursor[K any](text string) (c cursor[K], _ error) {
	if text == "" {
		return c, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || json.Unmarshal(data, &c, json.RejectUnknownMembers(true)) != nil || c.After == nil {
		return c, ErrBadCursor
	}
	return c, nil
}

// lastWrite is the time of the latest write to any source.
func (s *Snapshot) lastWrite() (last time.Time) {
	for _, r := range s.sources {
		last = versioning.Later(last, r.lastAt)
	}
	return last
}

// pageTimes returns the time of a page, and the one to put into its cursor.
func (s *Snapshot) pageTimes(asked, pinned time.Time) (at, next time.Time) {
	at = asked
	if at.IsZero() && pinned.Before(s.lastWrite()) {
		// While nothing has been written since, the present is the same, and faster.
		at = pinned
	}
	if slices.ContainsFunc(s.sources, func(r *sourceRecord) bool { return r.historySince.IsZero() }) {
		return at, at
	}
	return at, cmp.Or(at, s.lastWrite())
}

// pageAsOf is pageTimes, with the coverage at the time of the page.
func (s *Snapshot) pageAsOf(ctx context.Context, at, pinned time.Time, scope Scope) (*AsOf, time.Time, error) {
	at, next := s.pageTimes(at, pinned)
	a, err := s.AsOf(ctx, at, scope)
	return a, next, err
}

// comesAfter is the condition that some text columns sort after a key. The
// first is also compared alone, so that its index is used.
func (q *query) comesAfter(columns string, key []string, descending bool) string {
	placeholders := make([]string, len(key))
	for i, value := range key {
		placeholders[i] = q.Arg(value)
	}
	comparison := ">"
	if descending {
		comparison = "<"
	}
	first, _, _ := strings.Cut(columns, ",")
	return fmt.Sprintf("%s %s= %s AND (%s) %s (%s)", q.bytewise(first), comparison, placeholders[0], q.bytewise(columns), comparison, strings.Join(placeholders, ", "))
}

// GetPage returns some of the rows that Get would visit, in order of ID.
func (s *Snapshot) GetPage(ctx context.Context, at time.Time, scope Scope, filter *Filter, page Page) (*Paged[*Version], error) {
	const order = "resource_id, " + backend.Source + ", target_namespace, target_name, source_uid"
	keyOf := func(v *Version) *[7]string {
		return &[7]string{v.ID(), v.Cluster, v.Inventory.Namespace, v.Inventory.Name, v.Target.Namespace, v.Target.Name, v.UID}
	}
	cursor, err := parseCursor[[7]string](page.Cursor)
	if err != nil {
		return nil, err
	}
	a, pinned, err := s.pageAsOf(ctx, at, cursor.At, filter.Narrow(scope))
	if err != nil {
		return nil, err
	}
	filter.reset(a.Now)
	paged := &Paged[*Version]{AsOf: a}
	// The filter may drop some rows, so it can take several reads to fill the page.
	for size, after := page.size()+1, cursor.After; ; size = MaxPage {
		q := s.newQuery()
		text := `SELECT ` + versionColumns + ` FROM ` + q.rowsOf(a, filter)
		if after != nil {
			text += ` AND ` + q.comesAfter(order, after[:], false)
		}
		versions, err := s.readVersions(ctx, fmt.Sprintf("%s ORDER BY %s LIMIT %d", text, q.bytewise(order), size), q)
		if err != nil {
			return nil, err
		}
		for _, v := range versions {
			after = keyOf(v)
			a.mark(v)
			if !filter.passes(v) {
				continue
			}
			if len(paged.Items) == page.size() {
				paged.Next = encodeCursor(pinned, *keyOf(paged.Items[page.size()-1]))
				return paged, nil
			}
			paged.Items = append(paged.Items, v)
		}
		if len(versions) < size {
			return paged, nil
		}
	}
}
