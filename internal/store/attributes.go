package store

import (
	"slices"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/selector"
)

// attributeNeed says that a question reads an attribute of some kinds. A profile
// of one's own may collect such a kind without it, and its rows would then pass
// for objects that have nothing to report.
type attributeNeed struct {
	kinds []selector.Kind
	// anyOf are attributes of which each will do. A gap names the first.
	anyOf []string
}

func needs(kinds []selector.Kind, anyOf ...string) attributeNeed { return attributeNeed{kinds, anyOf} }

func routesNeed() attributeNeed   { return needs(selector.MustKinds("ingress"), "references") }
func servicesNeed() attributeNeed { return needs(selector.MustKinds("service"), "selector") }

// require adds a gap for each cluster and kind that, in some namespace, is read
// only by targets which do not record what is needed. A target whose attributes
// are not known is taken to record it.
func (t *Trust) require(all ...attributeNeed) {
	for _, need := range all {
		var gaps []Gap
		for _, c := range t.AsOf.Coverage {
			if need.isUnmetIn(t.AsOf, c) {
				gaps = append(gaps, Gap{Cause: AttributeNotRecorded, Source: Source{Cluster: c.Cluster}, Kind: c.Kind, Reason: need.anyOf[0]})
			}
		}
		t.Gaps = append(t.Gaps, gapRecords(gaps)...)
	}
	t.Complete = len(t.Gaps) == 0
}

// isUnmetIn reports whether a partition's rows lack the attribute, and no other
// target makes up for that.
func (n attributeNeed) isUnmetIn(a *AsOf, c CoverageVersion) bool {
	isOfKind := slices.ContainsFunc(n.kinds, func(kind selector.Kind) bool { return kind.Name == c.Kind })
	if !isOfKind || !c.isAskedFor() || slices.ContainsFunc(a.sources[c.Source].targets[c.Target], n.isMetBy) {
		return false
	}
	for _, namespace := range a.namespacesReadBy(c) {
		isMet := a.clusters[c.Cluster].anyTarget(c.Kind, func(source *sourceState, target targetKind) bool {
			other := source.governing(target.ID(), namespace)
			return n.isMetBy(target) && other != nil && other.isAskedFor() && !other.superseded
		})
		if !isMet {
			return true
		}
	}
	return false
}

// namespacesReadBy returns a partition's namespace or, for OtherNamespaces, those
// of the question that its target asks for. If the question has all, they are
// those that any coverage names, and OtherNamespaces for the rest.
func (a *AsOf) namespacesReadBy(c CoverageVersion) []string {
	if c.Namespace != inventory.OtherNamespaces {
		return []string{c.Namespace}
	}
	source := a.sources[c.Source]
	var namespaces []string
	switch {
	case len(a.Scope.Namespaces) > 0:
		namespaces = a.Scope.Namespaces
	case source.granted != nil:
		namespaces = source.granted
	default:
		namespaces = []string{""}
		for _, other := range a.clusters[c.Cluster] {
			for _, coverage := range other.coverage {
				namespaces = append(namespaces, coverage.Namespace)
			}
		}
	}
	return slices.DeleteFunc(sortedSet(namespaces), func(namespace string) bool { return !source.asksFor(c.Target, namespace) })
}

func (n attributeNeed) isMetBy(target targetKind) bool {
	return len(target.Attributes) == 0 || slices.ContainsFunc(n.anyOf, func(name string) bool { return slices.Contains(target.Attributes, name) })
}
