package files

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/manifest"
	"github.com/kollect/kollect/internal/printer/suggest"
)

const defaultNamespace = "default"

// entry is an object, and the document that it came from or was implied by.
type entry struct {
	object   v1alpha1.Object
	document *manifest.Document
	// broken is set if fields could not be decoded. Checking what is left would
	// only repeat that in other words.
	broken bool
}

type key struct {
	kind string
	v1alpha1.Reference
}

// files is what the configuration holds, and what is wrong with it. It is the
// compiler's catalog.
type files struct {
	entries          []*entry
	byKey            map[key]*entry
	secrets          map[v1alpha1.Reference]*manifest.Document
	errors, warnings manifest.Errors
	notes            []string
	// inDoubt is set if a file may have held targets until a command failed to write it.
	inDoubt bool
}

func readFiles(ctx context.Context, options Options) (*files, error) {
	read := &files{byKey: map[key]*entry{}, secrets: map[v1alpha1.Reference]*manifest.Document{}}
	if len(options.Paths) == 0 {
		return read, nil
	}
	report, err := manifest.ReadObjects(ctx, options.Paths, options.Stdin, read.visit)
	read.errors = append(read.errors, report.Errors...)
	read.notes = slices.Concat(report.Notes, report.Warnings)
	for _, suspect := range report.Suspects {
		read.inDoubt = true
		read.warnings = append(read.warnings, suspect.Errorf(
			"%s, so the rows of targets that the configuration lacks stay: restore the file, or delete it", suspect.Message))
	}
	if len(read.entries) == 0 && len(read.errors) == 0 {
		at := manifest.Position{File: strings.Join(options.Paths, ", ")}
		read.errors = append(read.errors, at.Errorf("holds no kollect.dev object: `kollect init` writes a configuration to start from, and objects to collect go in --from"))
	}
	return read, err
}

// visit passes over other groups' objects, such as the Namespaces and roles
// that a set-up for the operator has.
func (f *files) visit(document *manifest.Document) {
	gvk := document.GroupVersionKind()
	if gvk == (schema.GroupVersionKind{Version: "v1", Kind: "Secret"}) {
		f.secrets[v1alpha1.Reference{Namespace: cmp.Or(document.Namespace(), defaultNamespace), Name: document.Name()}] = document
		return
	}
	if gvk.Group != v1alpha1.GroupVersion.Group && !strings.HasPrefix(strings.ToLower(gvk.Kind), "kollect") {
		return
	}
	if gvk.GroupVersion() != v1alpha1.GroupVersion {
		f.errors = append(f.errors, document.ErrorAt("apiVersion", "apiVersion: must be %s", v1alpha1.GroupVersion))
		return
	}
	var names []string
	for _, kind := range v1alpha1.Kinds() {
		if kind.Name == gvk.Kind {
			f.decode(kind, document)
			return
		}
		names = append(names, kind.Name)
	}
	f.errors = append(f.errors, document.ErrorAt("kind", "unknown kind %.80q%s", gvk.Kind, suggest.Hint(gvk.Kind, names)))
}

func (f *files) decode(kind v1alpha1.Kind, document *manifest.Document) {
	object := kind.New()
	problems := document.Decode(object)
	if len(problems) == 0 && document.Object()["spec"] == nil {
		problems = append(problems, document.Errorf("spec: is missing: a %s needs one, even if it is {}", kind.Name))
	}
	f.errors = append(f.errors, problems...)
	if len(validation.IsDNS1123Subdomain(object.GetName())) > 0 {
		f.errors = append(f.errors, document.ErrorAt("metadata.name", "metadata.name: use lower-case letters, digits, hyphens and dots, as Kubernetes requires"))
	}
	object.SetNamespace("")
	if kind.Namespaced {
		object.SetNamespace(cmp.Or(document.Namespace(), defaultNamespace))
		if len(validation.IsDNS1123Label(object.GetNamespace())) > 0 {
			f.errors = append(f.errors, document.ErrorAt("metadata.namespace", "metadata.namespace: use up to 63 lower-case letters, digits and hyphens"))
		}
	}
	f.add(kind.Name, &entry{object, document, len(problems) > 0})
}

// add lets the later of two objects with one identity win, as kubectl apply does.
func (f *files) add(kind string, next *entry) {
	id := key{kind, referenceTo(next.object)}
	earlier := f.byKey[id]
	if earlier != nil {
		f.warnings = append(f.warnings, next.document.Errorf("%s %s replaces the one at %s", kind, id.Name, earlier.document.Position))
		*earlier = *next
		return
	}
	f.byKey[id] = next
	f.entries = append(f.entries, next)
}

func referenceTo(object v1alpha1.Object) v1alpha1.Reference {
	return v1alpha1.Reference{Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (f *files) Get(_ context.Context, kind string, ref v1alpha1.Reference) (v1alpha1.Object, error) {
	found := f.byKey[key{kind, ref}]
	if found != nil {
		return found.object, nil
	}
	return nil, nil
}

func (f *files) List(_ context.Context, kind, namespace string) ([]v1alpha1.Object, error) {
	var objects []v1alpha1.Object
	for id, found := range f.byKey {
		if id.kind == kind && id.Namespace == namespace {
			objects = append(objects, found.object)
		}
	}
	return objects, nil
}

// each yields the objects that are a T, in the order of the files.
func each[T v1alpha1.Object](f *files) iter.Seq2[T, *entry] {
	return func(yield func(T, *entry) bool) {
		for _, next := range f.entries {
			object, matches := next.object.(T)
			if matches && !yield(object, next) {
				return
			}
		}
	}
}

func has[T v1alpha1.Object](f *files) bool {
	for range each[T](f) {
		return true
	}
	return false
}
