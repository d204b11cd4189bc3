// Package extract compiles a profile into a program that turns an object into
// the attributes of a row.
package extract

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kollect/kollect/internal/extract/budget"
	"github.com/kollect/kollect/internal/extract/scrub"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/inventory/pack"
	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/object/fieldmask"
)

// Spec is what a profile asks for.
type Spec struct {
	Kind       schema.GroupKind
	Attributes []Attribute
	// Resource is nil in Attributes mode.
	Resource  *ResourceExport
	ScrubKeys []string
	// AllowSecrets lets expressions read a Secret's data, and Helm releases.
	AllowSecrets bool
	// DigestKey is what digests are keyed with. Without it there are none.
	DigestKey []byte
	// KeepOwnership keeps the fields that each manager owns in a row's provenance.
	KeepOwnership bool
}

var podKind = schema.GroupKind{Kind: "Pod"}

// Attribute is one key of a row's attributes.
type Attribute struct {
	Name, Path string
	// Type, unless it is empty, "list" or "array", makes a path that could
	// match many values give its one match.
	Type string
	// Optional leaves the key out where there is no value.
	Optional bool
}

// Result holds the fields of the same names in an inventory.Row.
type Result struct {
	Attributes, Errors []byte
	Embedded           string
	Provenance         *inventory.Provenance
	// Steps is the work that the attributes took, as package budget counts it.
	Steps int
}

// Program is a compiled Spec, safe for concurrent use.
type Program struct {
	// columns are in the order of their names, which is that of the output.
	columns   []column
	guard     guard
	digestKey []byte
	embedded  string
	managers  *managerReader
	// mask is all that the program reads, and scrubbed is the part of it that
	// passes through the guard.
	mask, scrubbed *fieldmask.Mask
	fingerprint    string
	packer         pack.Packer
}

// column is a compiled attribute.
type column struct {
	name       string
	optional   bool
	definition string
	expression expression
}

// Compile checks a spec and prepares it to run.
func Compile(spec Spec) (*Program, error) {
	columns, err := compileColumns(spec)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(spec, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(encoded)
	program := &Program{columns: columns, guard: newGuard(spec), digestKey: spec.DigestKey, fingerprint: hex.EncodeToString(sum[:])}
	if spec.Resource != nil {
		program.embedded = spec.Resource.As
	}
	program.managers = &managerReader{
		keepsTimes:  spec.Kind != podKind || spec.KeepOwnership,
		keepsFields: spec.KeepOwnership,
		unmanaged:   &inventory.Provenance{Definitions: definitionsOf(spec, columns)},
	}
	program.setMasks(spec)
	return program, nil
}

func compileColumns(spec Spec) ([]column, error) {
	var columns []column
	var account budget.Budget
	for _, attribute := range spec.Attributes {
		compiled, err := compileAttribute(attribute, spec.Kind, spec.AllowSecrets, &account)
		if err != nil {
			return nil, fmt.Errorf("attribute %q: %w", attribute.Name, err)
		}
		columns = append(columns, column{attribute.Name, attribute.Optional, attribute.definition(), compiled})
	}
	if spec.Resource != nil {
		compiled, err := compileResource(*spec.Resource)
		if err != nil {
			return nil, err
		}
		columns = append(columns, column{name: spec.Resource.As, definition: spec.Resource.definition(), expression: compiled})
	}
	slices.SortFunc(columns, func(a, b column) int { return strings.Compare(a.name, b.name) })
	for i := 1; i < len(columns); i++ {
		if columns[i].name == columns[i-1].name {
			return nil, fmt.Errorf("two attributes are named %q", columns[i].name)
		}
	}
	return columns, nil
}

// setMasks works out what is decoded, what is scrubbed, and which fields count
// as each attribute's when managers are named.
func (p *Program) setMasks(spec Spec) {
	p.scrubbed = scrub.Widen(fieldmask.Presence)
	for _, column := range p.columns {
		reads := column.expression.Mask()
		widened := scrub.Widen(reads)
		if spec.Resource != nil && column.name == p.embedded {
			reads, widened = withoutPruned(reads, spec.Resource), withoutPruned(widened, spec.Resource)
		}
		p.managers.names = append(p.managers.names, column.name)
		p.managers.masks = append(p.managers.masks, reads)
		call, isCall := column.expression.(functionValue)
		if isCall && call.Unscrubbed() {
			p.mask = fieldmask.Union(p.mask, reads)
		} else {
			p.scrubbed = fieldmask.Union(p.scrubbed, widened)
		}
	}
	p.mask = fieldmask.Union(p.mask, p.scrubbed, fieldmask.Under(p.managers.mask(), "metadata", "managedFields"))
}

// withoutPruned spares decoding the two large parts that pruning often removes.
func withoutPruned(mask *fieldmask.Mask, export *ResourceExport) *fieldmask.Mask {
	if export.PruneDefaults {
		mask = mask.With(nil, "metadata", "managedFields")
	}
	if slices.Contains(export.JSONPointers, "/status") {
		mask = mask.With(nil, "status")
	}
	return mask
}

// Definitions is the Provenance.Definitions of every row. Do not change it.
func (p *Program) Definitions() map[string]string { return p.managers.unmanaged.Definitions }

// Defines reports whether a row was worked out as the program would.
func (p *Program) Defines(row *inventory.Row) bool {
	return row.Provenance != nil && maps.Equal(row.Provenance.Definitions, p.Definitions())
}

// Embeds reports whether a row holds its object, as in Resource mode.
func (p *Program) Embeds() bool { return p.embedded != "" }

// Attributes returns the names of the attributes, sorted. Do not change it.
func (p *Program) Attributes() []string { return p.managers.names }

// Mask returns all that the program reads: Extract gives the same result for
// an object and for any part of it that includes the mask. A row's identity is
// not in it.
func (p *Program) Mask() *fieldmask.Mask { return p.mask }

// Fingerprint is equal for programs of equal specs.
func (p *Program) Fingerprint() string { return p.fingerprint }

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Extract gives an object's attributes, and does not change the object. An
// attribute that fails is reported in the result and the row is kept, since a
// dropped row would read as a deletion.
func (p *Program) Extract(obj map[string]any) Result { return p.extract(obj, nil) }

// ExtractPacked is Extract for a row that is kept. It returns the attributes
// packed, and the result has none.
func (p *Program) ExtractPacked(obj map[string]any) (Result, inventory.Text) {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	result := p.extract(obj, (*buffer)[:0])
	*buffer, result.Attributes = result.Attributes, nil
	return result, p.packer.Pack(*buffer)
}

func (p *Program) extract(obj map[string]any, buffer []byte) Result {
	subject := p.guard.admit(obj, p.scrubbed)
	defer subject.close()
	subject.unscrubbed, subject.digestKey = obj, p.digestKey
	attributes := append(buffer, '{')
	var failures []byte
	for _, column := range p.columns {
		subject.account.Next()
		keyed := appendKey(attributes, column.name)
		filled, err := column.expression.appendValue(keyed, subject)
		if err == nil && len(filled) > maxAttributesBytes {
			err = errTooLarge
		}
		if err == nil {
			attributes = filled
			continue
		}
		if !column.optional {
			attributes = append(keyed, "null"...)
		}
		if !column.optional || !errors.Is(err, errNoValue) {
			failures = object.AppendString(appendKey(failures, column.name), err.Error())
		}
	}
	if failures != nil {
		failures = append(failures, '}')
	}
	return Result{
		Attributes: append(attributes, '}'), Errors: failures, Embedded: p.embedded,
		Provenance: p.managers.read(obj), Steps: subject.account.Spent(),
	}
}

// appendKey starts the next member of a JSON object, opening it if need be.
func appendKey(obj []byte, name string) []byte {
	switch {
	case len(obj) == 0:
		obj = append(obj, '{')
	case len(obj) > 1:
		obj = append(obj, ',')
	}
	return append(object.AppendString(obj, name), ':')
}
