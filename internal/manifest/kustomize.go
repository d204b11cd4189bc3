package manifest

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/kollect/kollect/internal/object"
)

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// kustomizationIn returns the path of a directory's kustomization, or "".
func kustomizationIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		path := filepath.Join(dir, name)
		if exists(path) {
			return path
		}
	}
	return ""
}

// chooseKustomizations returns those of a tree that are to be built: the
// directory's own if it has one, and else those that no other refers to.
func (r *reader) chooseKustomizations(dir string, all []string) (chosen []string) {
	own := kustomizationIn(dir)
	if own != "" {
		return []string{own}
	}
	// The first three go by real paths, since links give a directory many names.
	refersTo := map[string][]string{}
	referred, reached := map[string]bool{}, map[string]bool{}
	isComponent := map[string]bool{}
	for _, path := range all {
		from := realDir(path)
		documents, _ := ReadFile(path) // building it reports what is wrong
		for _, document := range documents {
			isComponent[path] = object.StringAt(document.Value, "kind") == "Component"
			for _, to := range referencesOf(document) {
				target := realPath(filepath.Join(filepath.Dir(path), to.target))
				referred[target] = true
				refersTo[from] = append(refersTo[from], target)
			}
		}
	}
	for _, path := range all {
		if referred[realDir(path)] {
			continue
		}
		markReached(realDir(path), refersTo, reached)
		// A component means nothing until a kustomization uses it.
		if !isComponent[path] {
			chosen = append(chosen, path)
		}
	}
	// The others refer to each other in a circle, which building one reports.
	for _, path := range all {
		if !reached[realDir(path)] {
			markReached(realDir(path), refersTo, reached)
			chosen = append(chosen, path)
		}
	}
	return chosen
}

// realDir returns the real path of the directory that holds a file, or a link to one.
func realDir(path string) string { return realPath(filepath.Dir(path)) }

func markReached(dir string, refersTo map[string][]string, reached map[string]bool) {
	if reached[dir] {
		return
	}
	reached[dir] = true
	for _, next := range refersTo[dir] {
		markReached(next, refersTo, reached)
	}
}

// buildKustomizations builds all before any object is visited, so that an object
// on which two of them disagree is taken from neither.
func (r *reader) buildKustomizations(inputs []*input) {
	b := &builder{FileSystem: filesys.MakeFsOnDisk(), used: map[string]bool{}, checked: map[string]bool{}}
	failed := false
	for _, in := range inputs {
		if !in.kustomization || r.ctx.Err() != nil {
			continue
		}
		var problems Errors
		in.built, problems = b.build(in.path)
		r.Errors = append(r.Errors, problems...)
		failed = failed || len(problems) > 0
	}
	r.Suspects = append(r.Suspects, b.empty...)
	r.dropDisputed(inputs)

	unused := slices.DeleteFunc(r.underKustomizations, func(path string) bool { return b.used[realPath(path)] })
	if len(unused) > 0 && !failed {
		r.Notes = append(r.Notes, "skipped, since the kustomizations that were built do not use them: "+firstFew(unused))
	}
}

type objectID struct {
	kind            schema.GroupKind
	namespace, name string
}

func idOf(document *Document) objectID {
	return objectID{document.GroupVersionKind().GroupKind(), document.Namespace(), document.Name()}
}

// dropDisputed reports kustomizations that give one object differently, as the
// overlays for two clusters do.
func (r *reader) dropDisputed(inputs []*input) {
	first := map[objectID]*Document{}
	disputed := map[objectID]bool{}
	for _, in := range inputs {
		reported := false
		for _, document := range in.built {
			id := idOf(document)
			other := first[id]
			if other == nil {
				first[id] = document
				continue
			}
			if reflect.DeepEqual(other.Value, document.Value) {
				continue
			}
			disputed[id] = true
			if !reported {
				reported = true
				r.Errors = append(r.Errors, document.Errorf("two kustomizations give the %s %s: name either %s or %s",
					id.kind.Kind, id.name, filepath.Dir(other.File), filepath.Dir(document.File)))
			}
		}
	}
	for _, in := range inputs {
		in.built = slices.DeleteFunc(in.built, func(document *Document) bool { return disputed[idOf(document)] })
	}
}

// builder builds kustomizations. It is also the file system that kustomize sees,
// which tells it what was read.
type builder struct {
	filesys.FileSystem
	// used holds the real paths of the files that were read.
	used map[string]bool
	// checked holds the real directories of the kustomizations that are known to need only local files.
	checked map[string]bool
	// empty are resources with nothing in them, which kustomize passes over.
	empty Errors
	// refused is why a file was kept from kustomize during this build.
	refused *Error
}

// kustomizing guards the library, which keeps the schema in a global variable.
var kustomizing sync.Mutex

// build gives what `kubectl kustomize` would.
func (b *builder) build(path string) ([]*Document, Errors) {
	problems := b.check(path, nil)
	if len(problems) > 0 {
		return nil, problems
	}
	return b.run(path)
}

func (b *builder) run(path string) (documents []*Document, problems Errors) {
	kustomizing.Lock()
	defer kustomizing.Unlock()
	place := Position{File: path}
	defer func() {
		// The library panics on some malformed patches.
		if recover() != nil {
			documents, problems = nil, Errors{explainKustomize(place, errors.New("panic"))}
		}
	}()

	// The default options allow neither plug-ins nor files outside the directory.
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	b.refused = nil
	// A relative path could be taken for the address of a repository.
	built, err := krusty.MakeKustomizer(options).Run(b, absolute(filepath.Dir(path)))
	if b.refused != nil {
		return nil, Errors{b.refused}
	}
	if err != nil {
		return nil, append(b.brokenResources(path), explainKustomize(place, err))
	}
	for _, resource := range built.Resources() {
		text, err := resource.MarshalJSON()
		if err != nil {
			return nil, Errors{explainKustomize(place, err)}
		}
		value, err := object.Parse(text)
		if err != nil {
			return nil, Errors{explainKustomize(place, err)}
		}
		documents = append(documents, &Document{Position: place, Value: value, from: &piece{Position: place}})
	}
	return documents, nil
}

// ReadFile keeps from kustomize what would exhaust it, since it has no limits.
func (b *builder) ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, errors.New("a directory")
	}
	if !info.Mode().IsRegular() || info.Size() > MaxBytes {
		return nil, b.refuse(path, "a kustomization reads only regular files of up to 16 MiB")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	b.used[realPath(path)] = true
	// Kustomize reads UTF-16 too. The decoder replaces what is invalid, and never fails.
	asUTF8, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	documents := documentMarker.Split(string(asUTF8), -1)
	if slices.ContainsFunc(documents, func(document string) bool { return isTooDense([]byte(document)) }) {
		return nil, b.refuse(path, tooDense)
	}
	if errors.Is(limitAliases(asUTF8), errAliases) {
		return nil, b.refuse(path, errAliases.Error())
	}
	return text, nil
}

var documentMarker = regexp.MustCompile(`\n---\s`)

func (b *builder) refuse(path, why string) error {
	b.refused = Position{File: path}.Errorf("%s", why)
	return b.refused
}

// harmlessCauses are the parts of kustomize's errors that quote no value. The
// rest may quote a whole patch, or a line of a Secret's.
var harmlessCauses = regexp.MustCompile(`may not add resource with an already registered id: \S+` +
	`|no matches for Id [^;\s]+|no resource matches strategic merge patch "[^"\s]+"|unknown field "\w+"` +
	`|missing metadata\.name|missing kind|kustomization\.yaml is empty|Found multiple kustomization files|cycle detected`)

func explainKustomize(place Position, err error) *Error {
	cause := harmlessCauses.FindString(err.Error())
	if cause == "" {
		return place.Errorf("cannot be built: `kubectl kustomize %s` says why", filepath.Dir(place.File))
	}
	return place.Errorf("cannot be built: %s", cause)
}
