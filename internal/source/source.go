// Package source says what the collector needs of a place that objects come
// from. Its folders are the two such places: a cluster, and files.
package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kollect/kollect/internal/object/fieldmask"
)

// Object is as much of a Kubernetes object as a mask keeps, in the form that
// package object describes. It is only read, never changed.
type Object = map[string]any

// Identity is what every query keeps, whatever its mask. Every source sets
// apiVersion and kind, and drops null creationTimestamp members.
var Identity = fieldmask.Union(
	fieldmask.Path("apiVersion"),
	fieldmask.Path("kind"),
	fieldmask.Path("metadata", "name"),
	fieldmask.Path("metadata", "namespace"),
	fieldmask.Path("metadata", "uid"),
	fieldmask.Path("metadata", "labels"),
)

// DropNullCreationTimes removes what servers before 1.34, and older tools, write
// into every embedded metadata, so that an upgrade changes no row.
func DropNullCreationTimes(value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			if member == nil && name == "creationTimestamp" {
				delete(value, name)
			}
			DropNullCreationTimes(member)
		}
	case []any:
		for _, element := range value {
			DropNullCreationTimes(element)
		}
	}
}

// DerivedUID is a version 8 UUID for an object that has none. Stored rows are
// keyed by it, so it must never change.
func DerivedUID(kind schema.GroupKind, namespace, name string) string {
	sum := sha256.Sum256([]byte(strings.Join([]string{kind.Group, kind.Kind, namespace, name}, "\x00")))
	sum[6], sum[8] = sum[6]&0x0f|0x80, sum[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

// Resource is a kind that a source can list.
type Resource struct {
	schema.GroupVersionKind
	// Plural is the name in URLs and RBAC rules. Files have none.
	Plural     string
	Namespaced bool
	// Unwatchable is set for a kind without the verb watch, which must be polled.
	Unwatchable bool
}

// Namespaces is the one resource that needs no discovery.
var Namespaces = Resource{GroupVersionKind: schema.GroupVersionKind{Version: "v1", Kind: "Namespace"}, Plural: "namespaces"}

// Query asks for objects of one resource.
type Query struct {
	Resource Resource
	// Namespace is empty for all, and for a cluster-scoped resource.
	Namespace string
	// Name asks for the one object of that name, which needs only the
	// permission to get it. If there is none, the list is empty.
	Name string
	// The selectors only save work: a source may ignore them.
	LabelSelector, FieldSelector string
	Mask                         *fieldmask.Mask
	// At asks for the objects as they were at a version that List or Watch
	// returned. Empty means now.
	At string
	// Borrow promises that a list's visit keeps no part of an object but its
	// strings, so that the source may use the memory again.
	Borrow bool
	// Skip, if not nil, is asked before a list decodes an object, and can leave it
	// out. It is lent the object's bytes, and what Identity keeps of it. Files do
	// not ask it.
	Skip func(encoded []byte, identity Object) bool
}

// Source lists objects. Its methods may be called concurrently.
type Source interface {
	// Resolve finds a kind. An empty version means the preferred one.
	Resolve(ctx context.Context, kind schema.GroupVersionKind) (Resource, error)
	// List calls visit for each object, one call at a time, and returns the
	// version to watch from. After an error, what it visited exists, but is not
	// all. After ErrExpired it can be called again.
	List(ctx context.Context, query Query, visit func(Object)) (version string, err error)
}

// Live is a source that changes, and that has permissions.
type Live interface {
	Source
	// Watch reports the changes after version until the server ends the watch,
	// which is no error, or ctx does. It returns the version to go on from, even
	// with an error.
	Watch(ctx context.Context, query Query, version string, events Events) (string, error)
	// CheckVersion returns ErrExpired for a version that the server has not
	// reached, as after its storage was restored from a copy.
	CheckVersion(ctx context.Context, query Query, version string) error
	// Allowed asks whether the verb is permitted on the query's objects.
	Allowed(ctx context.Context, verb string, query Query) (bool, error)
	// Listable asks, in one request, what may be listed in a namespace.
	Listable(ctx context.Context, namespace string) (Rights, error)
}

// Rights are resources that may be listed, in which "*" stands for any group or
// any resource. They may promise too much, but never too little.
type Rights []schema.GroupResource

// EveryRight is for an authorizer that cannot tell its rules.
var EveryRight = Rights{{Group: "*", Resource: "*"}}

// Cover reports whether the resource is among them.
func (r Rights) Cover(resource Resource) bool {
	return slices.ContainsFunc(r, func(right schema.GroupResource) bool {
		return (right.Group == "*" || right.Group == resource.Group) && (right.Resource == "*" || right.Resource == resource.Plural)
	})
}

// Events receives what a watch brings, one call at a time.
type Events struct {
	// Opened is called once the server has accepted the watch.
	Opened  func()
	Changed func(object Object, deleted bool)
	// Current says that every change up to a moment has been reported. It
	// follows each change, and comes about once a minute if there is none.
	Current func(at time.Time)
}

// Partial is a source that can hold objects in namespaces of which it has no
// Namespace object, as files can.
type Partial interface {
	// UndeclaredNamespaces returns those namespaces.
	UndeclaredNamespaces() []string
}

// Errors that change what the collector does. Sources wrap them.
var (
	// ErrKindNotFound is proof that a kind is not served, not a failure to ask.
	ErrKindNotFound = errors.New("the kind is not served")
	ErrForbidden    = errors.New("forbidden")
	// ErrExpired means that the version or the page asked for is too old.
	ErrExpired = errors.New("the resource version has expired")
	// ErrStalled means that a request or a watch hangs in silence.
	ErrStalled = errors.New("the API server stopped answering")
	// ErrInputUnreadable means that some of the input files could not be read.
	ErrInputUnreadable = errors.New("some input could not be read")
	// ErrInputEmpty means that the input held no object at all.
	ErrInputEmpty = errors.New("the input holds no object")
)

// listAttempts bounds the restarts of a list that keeps outliving its snapshot.
const listAttempts = 3

// List lists, and starts again if the list expires. It calls restart before
// that, since the objects will be visited again.
func List(ctx context.Context, from Source, query Query, restart func(), visit func(Object)) (string, error) {
	for attempt := 1; ; attempt++ {
		version, err := from.List(ctx, query, visit)
		if !errors.Is(err, ErrExpired) || query.At != "" || attempt == listAttempts {
			return version, err
		}
		restart()
	}
}

// ListAll is List into a slice, with project choosing what to keep of each
// object. With an error it returns what it had read.
func ListAll[T any](ctx context.Context, from Source, query Query, project func(kept []T, object Object) []T) (kept []T, version string, err error) {
	version, err = List(ctx, from, query, func() { kept = nil }, func(object Object) { kept = project(kept, object) })
	return kept, version, err
}
