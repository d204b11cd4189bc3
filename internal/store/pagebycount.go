package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kollect/kollect/internal/selector"
)

// The answers in this file have no key to go on from, so their cursors count
// the items that were given. That is exact, since all pages are as of one time.

// countedPlace is where such a page begins.
type countedPlace struct {
	Skip int `json:"skip"`
	// Since is the first page's, which may have been given as an age.
	Since time.Time `json:"since,omitzero"`
}

type countedPage struct {
	countedPlace
	size int
	// at is the time to answer for, and pinned the one for the next cursor.
	at, pinned time.Time
}

func (s *Snapshot) beginCountedPage(page Page, since, at time.Time) (countedPage, error) {
	cursor, err := parseCursor[countedPlace](page.Cursor)
	if err != nil || cursor.After != nil && cursor.After.Skip < 1 {
		return countedPage{}, ErrBadCursor
	}
	begun := countedPage{countedPlace: countedPlace{Since: since}, size: page.size()}
	if cursor.After != nil {
		begun.countedPlace = *cursor.After
	}
	begun.at, begun.pinned = s.pageTimes(at, cursor.At)
	return begun, nil
}

func (p countedPage) next() string {
	return encodeCursor(p.pinned, countedPlace{Skip: p.Skip + p.size, Since: p.Since})
}

// cutPage returns one page of a whole list.
func cutPage[T any](p countedPage, all []T, trust *Trust) *ListingPage[T] {
	page := &ListingPage[T]{Items: all[min(p.Skip, len(all)):], Trust: trust}
	if len(page.Items) > p.size {
		page.Items, page.Next = page.Items[:p.size], p.next()
	}
	return page
}

// cutListing returns one page of a listing, and works out no more of it.
func cutListing[T any](ctx context.Context, p countedPage, listing *Listing[T]) (*ListingPage[T], error) {
	page := &ListingPage[T]{Items: []T{}, Trust: listing.Trust}
	skipped := 0
	err := listing.Each(ctx, func(record T) error {
		switch {
		case skipped < p.Skip:
			skipped++
		case len(page.Items) < p.size:
			page.Items = append(page.Items, record)
		default:
			page.Next = p.next()
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	return page, nil
}

// ImagePage returns some of Images.
func (s *Snapshot) ImagePage(ctx context.Context, query ImageQuery, page Page) (*ListingPage[ImageUse], error) {
	begun, err := s.beginCountedPage(page, query.Since, query.At)
	if err != nil {
		return nil, err
	}
	query.Since, query.At = begun.Since, begun.at
	listing, err := s.Images(ctx, query)
	if err != nil {
		return nil, err
	}
	return cutListing(ctx, begun, listing)
}

// ReportPage returns some of Report.
func (s *Snapshot) ReportPage(ctx context.Context, query ReportQuery, page Page) (*ListingPage[Finding], error) {
	begun, err := s.beginCountedPage(page, time.Time{}, query.At)
	if err != nil {
		return nil, err
	}
	query.At = begun.at
	listing, err := s.Report(ctx, query)
	if err != nil {
		return nil, err
	}
	return cutListing(ctx, begun, listing)
}

// ClusterPage returns some of the clusters that had been recorded by a time.
func (s *Snapshot) ClusterPage(ctx context.Context, at time.Time, scope Scope, page Page) (*ListingPage[Cluster], error) {
	begun, err := s.beginCountedPage(page, time.Time{}, at)
	if err != nil {
		return nil, err
	}
	asOf, err := s.AsOf(ctx, begun.at, scope)
	if err != nil {
		return nil, err
	}
	clusters, err := s.Clusters(ctx, asOf)
	if err != nil {
		return nil, err
	}
	// A cluster that came after the page's time would shift those behind it.
	clusters = slices.DeleteFunc(clusters, func(c Cluster) bool { return !asOf.At.IsZero() && c.FirstAt.After(asOf.At) })
	return cutPage(begun, clusters, asOf.Trust()), nil
}

// CoveragePage returns some of the coverage at a time. With since, its trust is
// that of the period.
func (s *Snapshot) CoveragePage(ctx context.Context, since, at time.Time, scope Scope, page Page) (*ListingPage[CoverageVersion], error) {
	begun, err := s.beginCountedPage(page, since, at)
	if err != nil {
		return nil, err
	}
	if !begun.Since.IsZero() {
		period, err := s.Period(ctx, begun.Since, begun.at, scope)
		if err != nil {
			return nil, err
		}
		return cutPage(begun, period.To.Coverage, period.Trust()), nil
	}
	asOf, err := s.AsOf(ctx, begun.at, scope)
	if err != nil {
		return nil, err
	}
	return cutPage(begun, asOf.Coverage, asOf.Trust()), nil
}

// DescribePage returns some of Describe.
func (s *Snapshot) DescribePage(ctx context.Context, ref selector.Ref, at time.Time, clusters []string, page Page) (*ListingPage[Description], error) {
	begun, err := s.beginCountedPage(page, time.Time{}, at)
	if err != nil {
		return nil, err
	}
	descriptions, trust, err := s.Describe(ctx, ref, begun.at, clusters)
	if err != nil {
		return nil, err
	}
	return cutPage(begun, descriptions, trust), nil
}

// DiffQuery compares two clusters if it names any, and otherwise two times.
type DiffQuery struct {
	Since, At time.Time
	Clusters  []string
	Scope     Scope
	Filter    *Filter
}

// DiffPage returns some of the changes of Diff or CompareClusters.
func (s *Snapshot) DiffPage(ctx context.Context, query DiffQuery, page Page) (*ListingPage[Change], error) {
	begun, err := s.beginCountedPage(page, query.Since, query.At)
	if err != nil {
		return nil, err
	}
	var compared *Diff
	if query.Clusters != nil {
		compared, err = s.CompareClusters(ctx, query.Clusters, begun.at, query.Scope)
	} else {
		compared, err = s.Diff(ctx, begun.Since, begun.at, query.Scope)
	}
	if err != nil {
		return nil, err
	}
	each := func(ctx context.Context, visit func(Change) error) error {
		return compared.Each(ctx, query.Filter, visit)
	}
	return cutListing(ctx, begun, &Listing[Change]{compared.Trust(), each})
}
