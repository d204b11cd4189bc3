package store

import (
	"context"
	"errors"
)

// Listing is an answer whose records are worked out as they are visited.
type Listing[T any] struct {
	Trust *Trust
	each  func(ctx context.Context, visit func(T) error) error
}

// Each visits the records by cluster, namespace and ID. An error from visit
// stops it, and is returned.
func (l *Listing[T]) Each(ctx context.Context, visit func(T) error) error { return l.each(ctx, visit) }

// ListingPage is a part of a Listing. Next is empty on the last.
type ListingPage[T any] struct {
	Items []T
	Next  string
	Trust *Trust
}

// errEnough stops a query whose caller has all that it wants.
var errEnough = errors.New("no more records are wanted")
