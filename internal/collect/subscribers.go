package collect

import (
	"fmt"
	"iter"
	"strings"

	"github.com/kollect/kollect/internal/config/compiled"
	"github.com/kollect/kollect/internal/extract"
	"github.com/kollect/kollect/internal/extract/budget"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/object/fieldmask"
	"github.com/kollect/kollect/internal/source"
)

// subscribers is a set of subscriptions, arranged for turning objects into
// rows. It never changes, so it is used without the lock.
type subscribers struct {
	resource source.Resource
	// siblings gives, for each subscription, all those of its target. One for
	// the other namespaces must leave the rest of them alone.
	siblings    map[*subscription]map[string]*subscription
	byNamespace map[string][]*subscription
	mask        *fieldmask.Mask
	// selector is for the server, if all the subscriptions agree on one.
	selector string
	// sharesPrograms is set if two of the targets have equal profiles.
	sharesPrograms bool
}

func newSubscribers(resource source.Resource, subscriptions []*subscription) *subscribers {
	all := &subscribers{
		resource:    resource,
		siblings:    map[*subscription]map[string]*subscription{},
		byNamespace: map[string][]*subscription{},
	}
	specs := map[*compiled.Target]bool{}
	for _, s := range subscriptions {
		all.siblings[s] = s.target.subscriptions
		all.byNamespace[s.namespace] = append(all.byNamespace[s.namespace], s)
		specs[s.spec] = true
	}
	selectors, programs := map[string]bool{}, map[string]bool{}
	for spec := range specs {
		programs[spec.Profile.Program.Fingerprint()] = true
		all.mask = fieldmask.Union(all.mask, spec.Mask())
		all.selector = ""
		if spec.Labels != nil {
			all.selector = spec.Labels.String()
		}
		selectors[all.selector] = true
	}
	if len(selectors) > 1 {
		all.selector = ""
	}
	all.sharesPrograms = len(programs) < len(specs)
	return all
}

// fate is what becomes of an object for one target.
type fate uint8

const (
	collected fate = iota
	// gone is for an object that is known to exist no more.
	gone
	// unmatched is for one that the target does not select, and that may exist.
	unmatched
	optedOut
	policyFailed
	// overWorked is for an object that was passed over, as its tenant's allowance was spent.
	overWorked
	overBudget
)

// isUnknown is true where it is not known what the row should be, so that any
// earlier one stays.
func (f fate) isUnknown() bool { return f >= policyFailed }

// fateOfUnseen is for an object that a list lacks, or that a watch with a label
// selector reports as deleted. Under a filter it may merely have stopped matching.
func fateOfUnseen(spec *compiled.Target) fate {
	if isFiltered(spec) {
		return unmatched
	}
	return gone
}

// extracted is what one subscription makes of one object.
type extracted struct {
	subscription *subscription
	key          objectKey
	fate         fate
	// row is nil unless the object is collected.
	row *inventory.Row
	// failure says why an attribute or the matchPolicy failed.
	failure string
	// release is set if the object is one revision of a Helm release.
	release *extract.Release
}

// examine emits a result for each subscription to the object's namespace.
func (all *subscribers) examine(obj source.Object, deleted bool, emit func(extracted)) {
	identity := identify(obj, all.resource)
	shared := sharedExtractions{isUseful: all.sharesPrograms}
	for s := range all.of(identity.Namespace) {
		result := extracted{subscription: s, key: objectKey{identity.Namespace, identity.UID}}
		switch {
		case !deleted:
			s.extract(obj, identity, &shared, &result)
		case all.selector == "":
			result.fate = gone
		default:
			result.fate = fateOfUnseen(s.spec)
		}
		emit(result)
	}
}

// of yields the subscriptions under which a namespace is read.
func (all *subscribers) of(namespace string) iter.Seq[*subscription] {
	return func(yield func(*subscription) bool) {
		for _, name := range [...]string{namespace, otherNamespaces} {
			for _, s := range all.byNamespace[name] {
				if governing(all.siblings[s], namespace) == s && !yield(s) {
					return
				}
			}
		}
	}
}

// identify returns a row that has only the object's identity.
func identify(obj source.Object, resource source.Resource) inventory.Row {
	identity := inventory.Row{
		Namespace: object.StringAt(obj, "metadata", "namespace"),
		Name:      object.StringAt(obj, "metadata", "name"),
		UID:       object.StringAt(obj, "metadata", "uid"),
		Group:     resource.Group,
		Version:   resource.Version,
		Kind:      resource.Kind,
	}
	// A file may hold the kind at another version than the profile's. Rows of
	// the same version share the profile's string, and keep none of the object's.
	apiVersion := object.StringAt(obj, "apiVersion")
	version := apiVersion[strings.IndexByte(apiVersion, '/')+1:]
	if version != identity.Version {
		identity.Version = version
	}
	if identity.UID == "" {
		identity.UID = source.DerivedUID(resource.GroupKind(), identity.Namespace, identity.Name)
	}
	return identity
}

// extract fills in the result for an object that exists.
func (s *subscription) extract(obj source.Object, row inventory.Row, shared *sharedExtractions, result *extracted) {
	if s.spec.Profile.HelmReleases {
		release, isRelease := extract.ReleaseOf(obj)
		if !isRelease {
			result.fate = unmatched
			return
		}
		result.release = &release
		row = releaseIdentity(row.Namespace, release.Name)
	}
	tenant := s.target.tenant
	if !tenant.mayWork() {
		result.fate = overWorked
		return
	}
	var err error
	var policies budget.Budget
	result.fate, err = selectObject(s.spec, s.plan.match, obj, &policies)
	tenant.worked(policies.Spent())
	if err != nil {
		result.failure = describeFailure(row, fmt.Errorf("matchPolicy: %w", err))
	}
	if result.fate != collected {
		return
	}
	extraction := shared.extract(s.spec.Profile.Program, obj)
	tenant.worked(extraction.Steps)
	row.Target = s.spec.ID
	row.Attributes = extraction.attributes
	row.Errors = extraction.Errors
	row.Embedded = extraction.Embedded
	row.Provenance = extraction.Provenance
	result.row = inventory.Seal(row)
	if len(extraction.Errors) > 0 {
		result.failure = describeFailure(row, extraction.Errors)
	}
}

func describeFailure(row inventory.Row, cause any) string {
	if row.Namespace == "" {
		return fmt.Sprintf("%s: %s", row.Name, cause)
	}
	return fmt.Sprintf("%s/%s: %s", row.Namespace, row.Name, cause)
}

// maxSharedBytes bounds what is kept of one object for targets yet to come, so
// that many profiles of a large object cannot get around a tenant's budget.
const maxSharedBytes = 4 << 20

// sharedExtractions lets targets with equal profiles share the work on one object.
type sharedExtractions struct {
	isUseful  bool
	byProgram map[string]extraction
	bytes     int
}

type extraction struct {
	extract.Result
	attributes inventory.Text
}

func (s *sharedExtractions) extract(program *extract.Program, obj source.Object) extraction {
	result, done := s.byProgram[program.Fingerprint()]
	if done {
		return result
	}
	result.Result, result.attributes = program.ExtractPacked(obj)
	if s.isUseful && s.bytes <= maxSharedBytes {
		if s.byProgram == nil {
			s.byProgram = map[string]extraction{}
		}
		s.byProgram[program.Fingerprint()] = result
		s.bytes += result.attributes.Len()
	}
	return result
}
