// Package drift compares manifests with a cluster, as it is or as it was
// recorded. It only reads.
//
//  1. The manifests are grouped by kind, and the cluster says how it serves each.
//  2. Each kind is read in the namespaces that the manifests name.
//  3. Both sides are scrubbed and pruned as `collect --all` does, so that a live
//     cluster and its record give the same answer, and no credential is shown.
//  4. Package compare finds the fields that differ.
//
// An object is missing only if the read that lacks it was complete.
package drift

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kollect/kollect/internal/drift/compare"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/source"
)

// Cluster is a live cluster, or a store's record of one.
type Cluster interface {
	// resolve finds the version in which a kind can be read, which is the one
	// asked for if possible. source.ErrKindNotFound proves that there are no objects.
	resolve(ctx context.Context, kind source.Resource) (source.Resource, error)
	// read visits the objects of a kind in one namespace, or in none. Names are
	// those that the caller needs most. With an error, others may exist too.
	read(ctx context.Context, kind *servedKind, namespace string, names []string, visit func(*clusterObject)) error
	// schema returns a custom kind's OpenAPI schema, or nil.
	schema(ctx context.Context, kind schema.GroupVersionKind) any
	// history returns an object's recorded versions, oldest first, or none.
	history(ctx context.Context, kind *servedKind, namespace, name string) ([]version, error)
	// readsAtOnce is how many of these calls may run at the same time.
	readsAtOnce() int
}

// clusterObject is an object that a cluster has.
type clusterObject struct {
	name string
	// load scrubs and decodes it, which only some objects need.
	load func() (compare.Found, error)
}

// version is an object as it was for a while. Object is nil if it was too large to record.
type version struct {
	compare.Found
	since, until time.Time
	// sinceKnown is false if the object may have been like this before it was first
	// recorded. deleted is set if the version ended because the object was deleted.
	sinceKnown, deleted bool
	// writers are the managers that made this version from the one before.
	writers []string
}

// Options say what to look for.
type Options struct {
	// Extra also looks for objects that no manifest declares.
	Extra bool
	// Ignore are the steps of JSON pointers to fields that are not compared.
	Ignore         [][]string
	IgnoreManagers []string
	ScrubKeys      []string
}

// Check compares the manifests with the cluster. What cannot be read is in the
// report; the error is for a cluster of which nothing at all could be.
func Check(ctx context.Context, manifests *Manifests, cluster Cluster, options Options) (*Report, error) {
	c := newChecker(manifests, cluster, options)
	kinds := make([]*servedKind, len(manifests.kinds))
	c.inParallel(len(kinds), func(i int) { kinds[i] = c.serve(ctx, manifests.kinds[i]) })

	reads := c.planReads(kinds)
	reports := make([]Report, len(reads))
	c.inParallel(len(reads), func(i int) { reports[i] = c.check(ctx, reads[i]) })
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	reached := func(kind *servedKind) bool { return kind.err == nil || errors.Is(kind.err, source.ErrKindNotFound) }
	if !slices.ContainsFunc(kinds, reached) {
		return nil, kinds[0].err
	}

	total := &Report{InputIncomplete: manifests.incomplete()}
	for _, part := range reports {
		total.add(part)
	}
	slices.SortStableFunc(total.Findings, func(a, b Finding) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortStableFunc(total.NotCompared, func(a, b Finding) int { return cmp.Compare(a.ID, b.ID) })
	return total, nil
}

func (c *checker) inParallel(count int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(c.cluster.readsAtOnce())
	for i := range count {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait() // none fails
}

// firstManager names the manager that wrote to an object first, which as a rule created it.
func firstManager(managers []inventory.Manager) string {
	writers := slices.DeleteFunc(slices.Clone(managers), func(m inventory.Manager) bool { return m.Subresource != "" })
	if len(writers) == 0 {
		return ""
	}
	return slices.MinFunc(writers, func(a, b inventory.Manager) int { return a.Time.Compare(b.Time) }).Name
}
