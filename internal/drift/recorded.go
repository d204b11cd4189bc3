package drift

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kollect/kollect/internal/config/profiles"
	"github.com/kollect/kollect/internal/drift/compare"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/selector"
	"github.com/kollect/kollect/internal/source"
	"github.com/kollect/kollect/internal/store"
)

// ErrNotRecorded means that the store has no whole objects of a kind.
var ErrNotRecorded = errors.New("whole objects were not recorded")

var crdKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// Recorded is a cluster as `collect --all` had recorded it at one time.
type Recorded struct {
	snapshot *store.Snapshot
	cluster  string
	// asOf has the coverage of every kind.
	asOf *store.AsOf
	// rows holds the whole rows of the kinds read so far, by namespace.
	rows map[schema.GroupKind]map[string][]*store.Version
	// oldestRead is the oldest of the reads that an answer rests on.
	oldestRead time.Time
}

// FromStore returns a cluster as it was at a time or, if that is zero, as last recorded.
func FromStore(ctx context.Context, snapshot *store.Snapshot, cluster string, at time.Time) (*Recorded, error) {
	asOf, err := snapshot.AsOf(ctx, at, store.Scope{Clusters: []string{cluster}})
	if err != nil {
		return nil, err
	}
	return &Recorded{snapshot: snapshot, cluster: cluster, asOf: asOf, rows: map[schema.GroupKind]map[string][]*store.Version{}}, nil
}

// ReadAt returns the time as of which the check that has been made holds.
func (r *Recorded) ReadAt() time.Time { return r.oldestRead }

// readsAtOnce is 1 because a snapshot is one transaction.
func (*Recorded) readsAtOnce() int { return 1 }

func wholeTarget(kind schema.GroupKind) inventory.TargetID {
	return inventory.TargetID{Name: profiles.WholeName(kind)}
}

func selectorKind(kind schema.GroupKind) (selector.Kind, error) {
	return selector.ParseKind(selector.KindName(kind.Group, kind.Kind))
}

// coverageOf returns what was read of a kind's whole objects in a namespace, or nil.
func (r *Recorded) coverageOf(kind schema.GroupKind, namespace string) *store.CoverageVersion {
	var others *store.CoverageVersion
	for i := range r.asOf.Coverage {
		coverage := &r.asOf.Coverage[i]
		switch {
		case coverage.Target != wholeTarget(kind):
		case coverage.Namespace == namespace:
			return coverage
		case coverage.Namespace == inventory.OtherNamespaces:
			others = coverage
		}
	}
	return others
}

// whyNotCurrent is nil if the rows of a kind in a namespace are as the cluster was.
func (r *Recorded) whyNotCurrent(coverage *store.CoverageVersion) error {
	switch {
	case coverage == nil || coverage.Reason == inventory.ReasonNotSelected:
		return fmt.Errorf("%w in this namespace", ErrNotRecorded)
	case coverage.State != inventory.Complete:
		return fmt.Errorf("it could not be read then (%s)", coverage.Reason)
	case coverage.Stale:
		return fmt.Errorf("it was last recorded at %s, and not kept up", store.Rounded(coverage.ReadAt))
	}
	if r.oldestRead.IsZero() || coverage.ReadAt.Before(r.oldestRead) {
		r.oldestRead = coverage.ReadAt
	}
	return nil
}

func (r *Recorded) resolve(ctx context.Context, kind source.Resource) (source.Resource, error) {
	definition, err := r.definitionOf(ctx, kind.GroupKind())
	if err != nil {
		return kind, err
	}
	if definition != nil {
		kind.Namespaced = object.StringAt(definition, "spec", "scope") != "Cluster"
	}
	isWhole := func(coverage store.CoverageVersion) bool { return coverage.Target == wholeTarget(kind.GroupKind()) }
	if slices.ContainsFunc(r.asOf.Coverage, isWhole) {
		return kind, nil
	}
	// Every kind that was served has a target, if the list of kinds was complete.
	listedKinds := func(coverage store.CoverageVersion) bool {
		// A run in some namespaces has no coverage of the kinds that have none.
		isClusterWide := coverage.Partition == inventory.Partition{Target: inventory.TargetID{Name: profiles.EveryKindName}, Namespace: inventory.OtherNamespaces}
		return isClusterWide && coverage.State == inventory.Complete && !coverage.Stale
	}
	if definition == nil && !profiles.LeftOutOfAll(kind.GroupKind()) && slices.ContainsFunc(r.asOf.Coverage, listedKinds) {
		return kind, source.ErrKindNotFound
	}
	return kind, ErrNotRecorded
}

func (r *Recorded) rowsOf(ctx context.Context, kind schema.GroupKind) (map[string][]*store.Version, error) {
	if r.rows[kind] != nil {
		return r.rows[kind], nil
	}
	named, err := selectorKind(kind)
	if err != nil {
		return nil, err
	}
	ofKind := *r.asOf
	ofKind.Scope.Kinds = []selector.Kind{named}
	rows := map[string][]*store.Version{}
	err = r.snapshot.Get(ctx, &ofKind, nil, func(row *store.Version) error {
		// Targets are named in lower case, but a manifest of the kind "secret" is
		// not scrubbed as a Secret's is, and must not be compared with one.
		if row.Target == wholeTarget(kind) && row.Kind == kind.Kind {
			rows[row.Namespace] = append(rows[row.Namespace], row)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.rows[kind] = rows
	return rows, nil
}

func (r *Recorded) read(ctx context.Context, kind *servedKind, namespace string, _ []string, visit func(*clusterObject)) error {
	coverage := r.coverageOf(kind.GroupKind(), namespace)
	if err := r.whyNotCurrent(coverage); err != nil {
		return err
	}
	rows, err := r.rowsOf(ctx, kind.GroupKind())
	if err != nil {
		return err
	}
	for _, row := range rows[namespace] {
		visit(&clusterObject{name: row.Name, load: func() (compare.Found, error) { return foundIn(row.Attributes.Bytes(), row.Provenance) }})
	}
	if coverage.OptedOut > 0 {
		return errors.New("some objects there have opted out of being recorded")
	}
	return nil
}

// definitionOf returns a kind's recorded CRD, or nil.
func (r *Recorded) definitionOf(ctx context.Context, kind schema.GroupKind) (map[string]any, error) {
	// A CRD's group has a dot in it.
	if !strings.Contains(kind.Group, ".") {
		return nil, nil
	}
	rows, err := r.rowsOf(ctx, crdKind)
	for _, row := range rows[""] {
		_, group, _ := strings.Cut(row.Name, ".")
		if group != kind.Group {
			continue
		}
		definition, _ := foundIn(row.Attributes.Bytes(), nil) // one that is too large counts as not recorded
		if object.StringAt(definition.Object, "spec", "names", "kind") == kind.Kind {
			return definition.Object, nil
		}
	}
	return nil, err
}

func (r *Recorded) schema(ctx context.Context, kind schema.GroupVersionKind) any {
	definition, _ := r.definitionOf(ctx, kind.GroupKind()) // resolve has reported it
	versions, _ := object.At(definition, "spec", "versions").([]any)
	for _, version := range versions {
		if object.StringAt(version, "name") == kind.Version {
			return object.At(version, "schema", "openAPIV3Schema")
		}
	}
	return nil
}

func (r *Recorded) history(ctx context.Context, kind *servedKind, namespace, name string) ([]version, error) {
	named, err := selectorKind(kind.GroupKind())
	if err != nil {
		return nil, err
	}
	history, err := r.snapshot.History(ctx, selector.Ref{Kind: named, Namespace: namespace, Name: name}, []string{r.cluster})
	if errors.Is(err, store.ErrNoHistory) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var versions []version
	for _, step := range history.Steps {
		isLater := !r.asOf.At.IsZero() && step.Since.After(r.asOf.At)
		if step.Target != wholeTarget(kind.GroupKind()) || isLater {
			continue
		}
		found, _ := foundIn(step.Attributes.Bytes(), step.Provenance) // one that is too large has no Object
		versions = append(versions, version{
			Found: found, since: step.Since, until: step.Until, writers: step.Managers,
			sinceKnown: step.Began == store.Created || step.Began == store.Modified,
			deleted:    step.Ended == store.Deleted,
		})
	}
	return versions, nil
}
