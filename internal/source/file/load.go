package file

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kollect/kollect/internal/inventory/pack"
	"github.com/kollect/kollect/internal/manifest"
	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/object/fieldmask"
	"github.com/kollect/kollect/internal/recent"
	"github.com/kollect/kollect/internal/source"
)

// Options says what to read, and what to keep of it.
type Options struct {
	// Paths are files, directories and "-".
	Paths []string
	Stdin io.Reader
	// Namespace is for objects without one. Empty means "default".
	Namespace string
	// Wanted are the kinds that will be listed. Namespaces are always kept.
	Wanted map[schema.GroupKind]Want
	// Others, if not nil, is what to keep of every kind, wanted or not.
	Others *fieldmask.Mask
	// AllowEmpty takes empty input, and empty files, as proof that there is nothing.
	AllowEmpty bool
}

// Want is what will be asked of one kind.
type Want struct {
	// Version is the one expected: objects of another draw a warning. Empty
	// means any.
	Version string
	Mask    *fieldmask.Mask
}

// Report counts what was read, and has the notes, warnings and errors for the user.
type Report struct {
	manifest.Report
	// LeftOut counts the objects of each kind that nothing wanted.
	LeftOut map[schema.GroupKind]int
}

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

// parsedAhead is small, since one object may be large.
const parsedAhead = 4

// Load reads the input once. What is broken goes into the report and makes
// every list incomplete; only a path that does not exist is an error.
func Load(ctx context.Context, options Options) (*Source, Report, error) {
	l := newLoader(options)
	// Keeping an object costs half as much as parsing it, so the two run side by side.
	parsed := make(chan *manifest.Document, parsedAhead)
	var keeping sync.WaitGroup
	keeping.Go(func() {
		for document := range parsed {
			l.keep(document)
		}
	})
	read, err := manifest.ReadObjects(ctx, options.Paths, options.Stdin, func(document *manifest.Document) { parsed <- document })
	close(parsed)
	keeping.Wait()
	if err != nil {
		return nil, Report{Report: read}, err
	}
	l.report.Report = read
	l.settleIdentities(cmp.Or(options.Namespace, "default"))
	l.settleUIDs()
	l.index()
	l.checkVersions()
	l.checkUnwanted(options.Wanted)
	l.noteSuspects(options.AllowEmpty)
	switch {
	case len(l.report.Errors) > 0:
		l.incomplete = source.ErrInputUnreadable
	case read.Objects == 0 && !options.AllowEmpty:
		l.incomplete = source.ErrInputEmpty
	}
	return l.Source, l.report, nil
}

type loader struct {
	*Source
	report Report
	// all has the unwanted objects too, without their content, so that an
	// object's UID does not depend on which profiles run.
	all     []*keptObject
	packers map[schema.GroupKind]*pack.Packer
	scratch []byte
}

func newLoader(options Options) *loader {
	l := &loader{packers: map[schema.GroupKind]*pack.Packer{}, Source: &Source{
		wanted:  map[schema.GroupKind]Want{namespaceKind: {}},
		scopes:  scopes{},
		objects: map[schema.GroupKind][]*keptObject{},
	}}
	if options.Others != nil {
		l.others = fieldmask.Union(options.Others, source.Identity)
	}
	maps.Copy(l.wanted, options.Wanted)
	for kind, want := range l.wanted {
		want.Mask = fieldmask.Union(want.Mask, options.Others, source.Identity)
		if kind == namespaceKind {
			want.Mask = fieldmask.Union(want.Mask, fieldmask.Path("metadata", "annotations"))
		}
		l.wanted[kind] = want
	}
	return l
}

// keep only reads the document, which the reader may still be using.
func (l *loader) keep(document *manifest.Document) {
	kind := document.GroupVersionKind()
	kept := &keptObject{
		identity: identity{schema.GroupKind{Group: shared(kind.Group), Kind: shared(kind.Kind)}, shared(document.Namespace()), document.Name()},
		version:  shared(kind.Version),
		uid:      object.StringAt(document.Value, "metadata", "uid"),
		place:    document.Position,
		content:  hashOf(document.Value),
	}
	l.all = append(l.all, kept)
	l.scopes.learn(kept.kind, document.Value)
	mask := l.maskOf(kept.kind)
	if mask == nil {
		return
	}
	l.scratch, _ = object.Append(l.scratch[:0], mask.Apply(document.Value)) // the reader gives only what JSON can hold
	if l.packers[kept.kind] == nil {
		l.packers[kept.kind] = &pack.Packer{}
	}
	kept.masked = l.packers[kept.kind].Pack(l.scratch)
}

var recentNames recent.Cache[string]

// shared spares each object its own copy of a name that many have.
func shared(name string) string {
	return recentNames.Of(name, func(kept string) string { return kept })
}

// index files the kept objects by kind.
func (l *loader) index() {
	undeclared := map[string]bool{}
	for _, o := range l.all {
		if !o.masked.IsZero() {
			l.objects[o.kind] = append(l.objects[o.kind], o)
			undeclared[o.namespace] = true
		}
	}
	delete(undeclared, "")
	for _, namespace := range l.objects[namespaceKind] {
		delete(undeclared, namespace.name)
	}
	l.undeclared = slices.Sorted(maps.Keys(undeclared))
}
