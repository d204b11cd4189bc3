package extract

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kollect/kollect/internal/extract/jsonpath"
	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/object/fieldmask"
)

// ResourceExport embeds the pruned object as one more attribute.
type ResourceExport struct {
	// As is the attribute's name.
	As string
	// Include is MetadataOnly, SpecOnly, StatusOnly, SpecAndStatus or All.
	Include                       string
	DedupeIdentity, PruneDefaults bool
	JSONPointers, JSONPaths       []string
}

var (
	identityPointers = []string{"/metadata/name", "/metadata/namespace", "/metadata/uid"}
	// Scrubbing has removed the last-applied annotation already.
	defaultPointers = []string{
		"/metadata/managedFields", "/metadata/resourceVersion", "/metadata/generation",
		"/metadata/annotations/argocd.argoproj.io~1tracking-id",
	}
)

// resourceValue prunes an object that is already scrubbed. If pruning came
// first, removing a variable's name would leave nothing to hide its value by.
type resourceValue struct {
	metadata, spec, status bool
	pointers               removal
	paths                  []*jsonpath.Path
}

func compileResource(export ResourceExport) (expression, error) {
	r := &resourceValue{pointers: removal{}}
	switch export.Include {
	case "MetadataOnly":
		r.metadata = true
	case "SpecOnly":
		r.spec = true
	case "StatusOnly":
		r.status = true
	case "SpecAndStatus", "All":
		r.metadata, r.spec, r.status = true, true, true
	default:
		return nil, fmt.Errorf("export.include: unknown value %q", export.Include)
	}

	var pointers []string
	if export.DedupeIdentity {
		pointers = append(pointers, identityPointers...)
	}
	if export.PruneDefaults {
		pointers = append(pointers, defaultPointers...)
	}
	for _, pointer := range append(pointers, export.JSONPointers...) {
		location, err := parsePointer(pointer)
		if err != nil {
			return nil, fmt.Errorf("pointer %q: %w", pointer, err)
		}
		r.pointers.add(location)
	}
	for _, text := range export.JSONPaths {
		path, err := parsePrunePath(text)
		if err != nil {
			return nil, fmt.Errorf("prune path %q: %w", text, err)
		}
		r.paths = append(r.paths, path)
	}
	return r, nil
}

// CheckPrunePath reports what is wrong with an entry of prune.jsonPaths.
func CheckPrunePath(path string) error {
	_, err := parsePrunePath(path)
	return err
}

func parsePrunePath(text string) (*jsonpath.Path, error) {
	if err := checkLength(text); err != nil {
		return nil, err
	}
	path, err := jsonpath.Parse(strings.TrimSpace(text))
	if err == nil && path.IsRoot() {
		return nil, errors.New("it would remove the whole object")
	}
	return path, err
}

func (r *resourceValue) Mask() *fieldmask.Mask {
	if r.spec {
		return fieldmask.Whole
	}
	section := "status"
	if r.metadata {
		section = "metadata"
	}
	return fieldmask.Union(fieldmask.Path("apiVersion"), fieldmask.Path("kind"), fieldmask.Path(section))
}

func (r *resourceValue) includes(field string) bool {
	switch field {
	case "apiVersion", "kind":
		return true
	case "metadata":
		return r.metadata
	case "status":
		return r.status
	}
	return r.spec
}

func (r *resourceValue) appendValue(dst []byte, from *subject) ([]byte, error) {
	sections := from.scratch.Map()
	for field, value := range from.embeddable {
		if r.includes(field) {
			sections[field] = value
		}
	}
	obj := r.pointers.from(sections, from.scratch)

	matched := removal{}
	for _, path := range r.paths {
		locations, err := path.Locate(obj, &from.account)
		if err != nil {
			return nil, err
		}
		for _, location := range locations {
			matched.add(location)
		}
	}
	return object.Append(dst, matched.from(obj, from.scratch))
}
