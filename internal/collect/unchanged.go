package collect

import (
	"crypto/sha256"
	"slices"

	"github.com/kollect/kollect/internal/collect/seen"
	"github.com/kollect/kollect/internal/config/compiled"
	"github.com/kollect/kollect/internal/source"
)

// recognizer spares one list the objects that an earlier run has seen as they
// are now. The source asks it about each object before it decodes that.
type recognizer struct {
	cache   *seen.Cache
	readers *subscribers
	// sum is that of the object last asked about.
	sum seen.Sum
}

// recognizerFor returns nil unless a subscriber keeps whole objects. A few
// attributes are extracted about as fast as their object is recognized.
func (c *Collector) recognizerFor(readers *subscribers) *recognizer {
	for s := range readers.siblings {
		if c.options.Seen != nil && s.spec.Profile.Program.Embeds() {
			return &recognizer{cache: c.options.Seen, readers: readers}
		}
	}
	return nil
}

// recognize returns what each subscription makes of an object, if that is known
// for all of them. Of the object, only source.Identity has been decoded.
func (r *recognizer) recognize(encoded []byte, obj source.Object) (results []extracted, known bool) {
	r.sum = sha256.Sum256(encoded)
	identity := identify(obj, r.readers.resource)
	for s := range r.readers.of(identity.Namespace) {
		if hasPolicy(s.spec) {
			return nil, false
		}
		result := extracted{subscription: s, key: objectKey{identity.Namespace, identity.UID}}
		result.fate, _ = selectObject(s.spec, s.plan.match, obj, nil) // Only a policy can fail.
		if result.fate == unmatched {
			continue
		}
		// The row of a release depends on its other revisions too.
		if s.spec.Profile.HelmReleases {
			return nil, false
		}
		if result.fate == collected {
			identity.Target = s.spec.ID
			result.row = r.cache.Row(&identity, s.spec.Profile.Program, r.sum)
			if result.row == nil {
				return nil, false
			}
		}
		results = append(results, result)
	}
	return results, true
}

func hasPolicy(spec *compiled.Target) bool {
	return slices.ContainsFunc(spec.Rules, func(rule compiled.Rule) bool { return rule.Policy != nil })
}

// note tells the next run of a result for the object last asked about. A row
// with a failure is left out, since every run must report that.
func (r *recognizer) note(result extracted) {
	if r != nil && result.row != nil && result.failure == "" {
		r.cache.Note(result.row, result.subscription.spec.Profile.Program, r.sum)
	}
}
