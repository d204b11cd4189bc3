package extract

import (
	"errors"
	"fmt"
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kollect/kollect/internal/extract/budget"
	"github.com/kollect/kollect/internal/extract/scrub"
	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/object/fieldmask"
)

// ErrNeedsOptIn is wrapped by the refusal of a path that reads a Secret's data.
var ErrNeedsOptIn = errors.New(`annotate the profile with kollect.dev/allow-secret-extraction: "true"`)

var (
	secretKind   = schema.GroupKind{Kind: "Secret"}
	secretFields = []string{"data", "stringData"}
)

// checkSecretAccess refuses a path that names a Secret's data, so that its
// author learns why it would be empty. It is not what protects the data: the
// guard removes it, however a path is spelled.
func checkSecretAccess(kind schema.GroupKind, allowed bool, names func(field string) bool) error {
	for _, field := range secretFields {
		if kind == secretKind && !allowed && names(field) {
			return fmt.Errorf("the expression reads a Secret's %s: %w", field, ErrNeedsOptIn)
		}
	}
	return nil
}

// guard decides what expressions may see of an object.
type guard struct {
	scrubber            *scrub.Scrubber
	kind                schema.GroupKind
	optedIn, isResource bool
}

func newGuard(spec Spec) guard {
	return guard{scrubber: scrub.New(spec.ScrubKeys...), kind: spec.Kind, optedIn: spec.AllowSecrets, isResource: spec.Resource != nil}
}

// subject is one object on its way through a program.
type subject struct {
	// visible is what paths and CEL read.
	visible map[string]any
	// embeddable is what Resource mode starts from.
	embeddable map[string]any
	release    lazyRelease
	account    budget.Budget
	// unscrubbed is only for the functions that give names and digests.
	unscrubbed map[string]any
	digestKey  []byte
	// scratch holds the scrubbed copy.
	scratch *object.Scratch
}

var scratches = sync.Pool{New: func() any { return new(object.Scratch) }}

// close ends the life of all that expressions saw.
func (s *subject) close() {
	s.scratch.Reset()
	scratches.Put(s.scratch)
}

// admit scrubs an object. Of a Secret's data, scrubbing leaves the keys. Without
// the opt-in expressions do not see even those, and with it they see the values
// too, unless the row also embeds the Secret.
// The object may hold more than the mask, for the sake of other profiles.
func (g guard) admit(obj map[string]any, mask *fieldmask.Mask) *subject {
	scratch := scratches.Get().(*object.Scratch)
	clean := g.scrubber.Within(mask, g.kind, obj, scratch)
	s := &subject{visible: clean, embeddable: clean, release: lazyRelease{holder: obj, scrubber: g.scrubber}, scratch: scratch}
	if g.kind != secretKind || g.optedIn && g.isResource {
		return s
	}
	s.visible = maps.Clone(clean)
	for _, field := range secretFields {
		data, present := obj[field]
		if present && g.optedIn {
			s.visible[field] = data
		} else {
			delete(s.visible, field)
		}
	}
	return s
}

// Variable gives CEL the object.
func (s *subject) Variable(name string) (any, bool) { return s.visible, name == objectVariable }
