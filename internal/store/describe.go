package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/kollect/kollect/internal/selector"
	"github.com/kollect/kollect/internal/store/index"
)

// mostChanges bounds the changes of a description.
const mostChanges = 10

// Presence says whether an object is there.
type Presence string

const (
	// Present has a row.
	Present Presence = "present"
	// Missing has none, although its kind was read in full where it would be.
	Missing Presence = "missing"
	// NotKnown has none, and may be there all the same.
	NotKnown Presence = "unknown"
)

// Description is one object, with what it uses and what uses it.
type Description struct {
	Cluster string   `json:"cluster"`
	ID      string   `json:"id"`
	State   Presence `json:"state"`
	// Since is when it came to be as it is. It is zero unless the object is present.
	Since      Time           `json:"since"`
	Attributes map[string]any `json:"attributes"`
	Errors     map[string]any `json:"errors,omitempty"`
	// Relations are in the order of a tree: each comes after its Via.
	Relations []Relation `json:"relations"`
	// MoreRelations is set if there are more than MostRelations.
	MoreRelations bool `json:"moreRelations,omitzero"`
	// Changes are the latest of the object and its relations, newest first.
	Changes []ChangeRecord `json:"changes"`
}

// Describe returns a description for each cluster that has the object, had it,
// or has something that refers to it. A zero time is the present.
func (s *Snapshot) Describe(ctx context.Context, ref selector.Ref, at time.Time, clusters []string) ([]Description, *Trust, error) {
	asOf, err := s.AsOf(ctx, at, scopeToDescribe(ref, clusters))
	if err != nil {
		return nil, nil, err
	}
	trust := asOf.Trust()
	trust.require(needs(commonWorkloadKinds, "references"), routesNeed(), servicesNeed())
	clusters, err = s.clustersThatKnow(ctx, ref.String(), at, clusters)
	if len(clusters) == 0 {
		return nil, trust, err
	}
	// A relation may lead to any kind, in any namespace.
	everything, err := s.AsOf(ctx, at, Scope{Clusters: clusters})
	if err != nil {
		return nil, nil, err
	}
	var descriptions []Description
	for _, cluster := range clusters {
		walk := newRelationWalk(graph{snapshot: s, asOf: everything}, cluster, ref.String())
		description, err := walk.describe(ctx)
		if err != nil {
			return nil, nil, err
		}
		if description.State == Present || len(description.Relations) > 0 || len(description.Changes) > 0 {
			descriptions = append(descriptions, description)
		}
		if walk.bindingsUnread {
			trust.Limits = []string{"role bindings were not all read, so a service account may have more roles than are shown"}
		}
	}
	return descriptions, trust, nil
}

// clustersThatKnow returns those that had an object by some time, or that then
// had a row which names it. It spares a fleet a walk in each of its clusters.
func (s *Snapshot) clustersThatKnow(ctx context.Context, id string, at time.Time, among []string) ([]string, error) {
	scope := Scope{Clusters: among}
	own := lookup{scope: scope, at: at, ids: []string{id}}
	if s.dialect.Versions != "" {
		own.since = time.Unix(0, 0)
	}
	naming := lookup{scope: scope, at: at}
	for _, cluster := range s.ClusterNames() {
		naming.terms = append(naming.terms, index.LinkTerm(cluster, id))
	}
	clusters := map[string]bool{}
	for _, l := range []lookup{own, naming} {
		err := s.find(ctx, l, func(v *Version) error {
			clusters[v.Cluster] = true
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.Sorted(maps.Keys(clusters)), nil
}

// scopeToDescribe has the object's kind, and the kinds that may use such an object.
func scopeToDescribe(ref selector.Ref, clusters []string) Scope {
	scope := Scope{Clusters: clusters, Kinds: []selector.Kind{ref.Kind}}
	if ref.Namespace != "" {
		scope.Namespaces = []string{ref.Namespace}
	}
	selecting := selector.MustKinds("network_policy", "pod_disruption_budget", "horizontal_pod_autoscaler")
	nearPods := slices.Concat(commonWorkloadKinds, otherWorkloadKinds, commonRouteKinds, otherRouteKinds, selecting,
		selector.MustKinds("configmap", "secret", "service_account", "persistent_volume_claim", "persistent_volume", "node"))
	if slices.Contains(nearPods, ref.Kind) {
		scope.Kinds = slices.Concat(scope.Kinds, commonWorkloadKinds, commonRouteKinds)
		scope.AlsoKinds = slices.Concat(otherWorkloadKinds, otherRouteKinds, selecting)
	} else if ref.Kind.Scope == selector.ScopeUnknown {
		// A custom resource may own workloads.
		scope.AlsoKinds = slices.Concat(commonWorkloadKinds, otherWorkloadKinds)
	}
	if slices.Contains(accessKinds, ref.Kind) || ref.Kind.Name == "service_account" {
		scope.Kinds = slices.Concat(scope.Kinds, bindingKinds)
	}
	return scope
}

func (w *relationWalk) describe(ctx context.Context) (Description, error) {
	description := Description{Cluster: w.cluster, ID: w.root, Attributes: map[string]any{}}
	var root *node
	err := w.graph.each(ctx, lookup{scope: inCluster(w.cluster), ids: []string{w.root}}, func(n *node, v *Version, values map[string]any) error {
		root = n
		description.Since, description.Attributes, description.Errors = Time{v.Since}, values, v.Failures()
		return nil
	})
	if err != nil {
		return description, err
	}
	description.State = w.presence(w.root, root)

	err = w.walk(ctx, root)
	description.Relations, description.MoreRelations = orEmpty(w.relations), errors.Is(err, errEnough)
	if err != nil && !description.MoreRelations {
		return description, err
	}
	description.Changes, err = w.latestChanges(ctx)
	return description, err
}

// latestChanges leaves out the Pods and ReplicaSets among the relations, whose
// comings and goings would crowd out the decisions behind them.
func (w *relationWalk) latestChanges(ctx context.Context) ([]ChangeRecord, error) {
	ids := []string{w.root}
	for _, relation := range w.relations {
		if !relation.isPart && len(ids) < mostIDsInLookup {
			ids = append(ids, relation.ID)
		}
	}
	query := ChangeQuery{Until: w.graph.asOf.At, Scope: inCluster(w.cluster), IDs: sortedSet(ids), NewestFirst: true}
	records := []ChangeRecord{}
	err := w.graph.snapshot.Changes(ctx, query, func(change Change) error {
		// That a relation came into view says nothing of what happened to it.
		if change.Verb != Added || !change.Unproven || change.Version().ID() == w.root {
			records = append(records, change.Record())
		}
		if len(records) == mostChanges {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) || errors.Is(err, ErrNoHistory) {
		return records, nil
	}
	return records, err
}
