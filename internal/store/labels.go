package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/selector"
)

// LabelFilter chooses rows by their labels, as kubectl does. Profiles do not
// record the labels of every kind, so it also tells which kinds it could not
// judge. The nil filter passes all.
type LabelFilter struct {
	selector labels.Selector
	// labelled says of each kind that was met whether any row of it had labels.
	labelled map[string]bool
	// The Pods of one owner come one after another, so the last owner's are kept.
	lastOwner       ownerInPeriod
	lastOwnerLabels labels.Set
}

// ownerInPeriod has the times of a Pod's version, since its owner's template may have changed.
type ownerInPeriod struct {
	cluster, id  string
	since, until time.Time
}

// NewLabelFilter reads a label selector.
func NewLabelFilter(text string) (*LabelFilter, error) {
	parsed, err := labels.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%.200q is not a label selector: %w", text, err)
	}
	return &LabelFilter{selector: parsed, labelled: map[string]bool{}}, nil
}

// Passes reports whether a version has the labels.
func (f *LabelFilter) Passes(ctx context.Context, s *Snapshot, v *Version) (bool, error) {
	if f == nil {
		return true, nil
	}
	values := v.Values()
	set := labelsOf(values["labels"])
	if set == nil && values["resource"] != nil {
		set = labels.Merge(nil, labelsOf(object.At(values, "resource", "metadata", "labels")))
	}
	owner := newNode(v, values).owner()
	if set == nil && v.Kind == "Pod" && owner != "" {
		var err error
		if set, err = f.podLabelsOf(ctx, s, v, owner); err != nil {
			return false, err
		}
	}
	kind := selector.KindName(v.Group, v.Kind)
	f.labelled[kind] = f.labelled[kind] || set != nil || v.Provenance != nil && v.Provenance.Definitions["labels"] != ""
	return f.selector.Matches(set), nil
}

// podLabelsOf returns the labels that an owner gave a Pod, which its own row lacks.
func (f *LabelFilter) podLabelsOf(ctx context.Context, s *Snapshot, pod *Version, owner string) (labels.Set, error) {
	if key := (ownerInPeriod{pod.Cluster, owner, pod.Since, pod.Until}); key != f.lastOwner {
		f.lastOwner, f.lastOwnerLabels = key, nil
		wanted := lookup{scope: inCluster(pod.Cluster), ids: []string{owner}}
		if s.dialect.Versions != "" {
			// The owner may have been recorded a moment after the Pod, or have gone a moment before it.
			wanted.since, wanted.at = pod.Since, pod.Until
		}
		err := s.find(ctx, wanted, func(v *Version) error {
			if f.lastOwnerLabels == nil {
				f.lastOwnerLabels = labelsOf(v.Values()["podLabels"])
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return f.lastOwnerLabels, nil
}

// Unjudged returns the kinds that were met, and whose labels are not recorded.
func (f *LabelFilter) Unjudged() []string {
	if f == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.labelled)), func(kind string) bool { return f.labelled[kind] })
}
