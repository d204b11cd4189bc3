package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
)

// ErrNeedsVersion is for a report on deprecated APIs that is given no version of
// Kubernetes, or a malformed one.
var ErrNeedsVersion = errors.New("this report needs a version of Kubernetes, such as 1.33")

// The libraries give these methods to the type of each API.
type (
	introducedAPI interface{ APILifecycleIntroduced() (major, minor int) }
	removedAPI    interface{ APILifecycleRemoved() (major, minor int) }
	replacedAPI   interface {
		APILifecycleReplacement() schema.GroupVersionKind
	}
)

var builtInAPIs = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), apiextensionsv1beta1.AddToScheme(scheme)))
	return scheme
})

func deprecatedAPIsReport() Report {
	return Report{
		Name: "deprecated-apis", Summary: "Objects written through an API version that a given Kubernetes no longer serves",
		Columns: []string{"apiVersion", "removedIn", "replacement", "managers"},
		prepare: prepareDeprecatedAPIs,
		run:     runDeprecatedAPIs,
	}
}

func prepareDeprecatedAPIs(q ReportQuery) ([]string, error) {
	target, err := version.ParseGeneric(q.For)
	if err != nil || target.Major() != 1 {
		return nil, ErrNeedsVersion
	}
	limits := []string{
		"only writes to the kinds that are collected are seen, as of each row's last change: not clients that only read, charts that are not yet applied, or the versions of custom resources",
	}
	if newest := newestKnownMinor(); int(target.Minor()) > newest {
		limits = append(limits, fmt.Sprintf("this kollect knows the APIs of Kubernetes 1.%d, so removals after that are only those that were then planned", newest))
	}
	return limits, nil
}

// newestKnownMinor returns the last release of Kubernetes that added an API to the libraries.
func newestKnownMinor() int {
	newest := 0
	for kind := range builtInAPIs().AllKnownTypes() {
		typed, _ := builtInAPIs().New(kind) // the kind is known
		if api, ok := typed.(introducedAPI); ok {
			_, minor := api.APILifecycleIntroduced()
			newest = max(newest, minor)
		}
	}
	return newest
}

func runDeprecatedAPIs(ctx context.Context, r reportRun) error {
	target := version.MustParseGeneric(r.query.For)
	return r.snapshot.findObjects(ctx, r.asOf, lookup{scope: r.scope}, func(o *Object) error {
		writers := writersByAPIVersion(o)
		for _, apiVersion := range slices.Sorted(maps.Keys(writers)) {
			removal, isRemoved := removalOf(schema.FromAPIVersionAndKind(apiVersion, o.Kind), target)
			if !isRemoved {
				continue
			}
			if err := r.add(o.Cluster, o.ID(), apiVersion, removal.in, textOrNil(removal.replacement), sortedSet(writers[apiVersion])); err != nil {
				return err
			}
		}
		return nil
	})
}

// writersByAPIVersion also has the version that each row was read in, which for
// a file is the one that it is written in.
func writersByAPIVersion(o *Object) map[string][]string {
	writers := map[string][]string{}
	for _, row := range o.Rows {
		own := schema.GroupVersion{Group: row.Group, Version: row.Version}.String()
		writers[own] = orEmpty(writers[own])
		if row.Provenance == nil {
			continue
		}
		for _, manager := range row.Provenance.Managers {
			apiVersion := cmp.Or(manager.APIVersion, own)
			writers[apiVersion] = append(writers[apiVersion], manager.Name)
		}
	}
	return writers
}

type apiRemoval struct{ in, replacement string }

// removalOf reports whether a version of Kubernetes no longer serves an API.
func removalOf(kind schema.GroupVersionKind, target *version.Version) (apiRemoval, bool) {
	typed, err := builtInAPIs().New(kind)
	if err != nil {
		// The libraries drop an API some releases after its removal, and its date with it.
		isPrerelease := strings.Contains(kind.Version, "alpha") || strings.Contains(kind.Version, "beta")
		return apiRemoval{"unknown", stableVersionOf(kind)}, isPrerelease && builtInAPIs().IsGroupRegistered(kind.Group)
	}
	api, isPlanned := typed.(removedAPI)
	if !isPlanned {
		return apiRemoval{}, false
	}
	major, minor := api.APILifecycleRemoved()
	removed := version.MajorMinor(uint(major), uint(minor))
	removal := apiRemoval{removed.String(), stableVersionOf(kind)}
	if replaced, ok := typed.(replacedAPI); ok && removal.replacement == "" {
		removal.replacement = replaced.APILifecycleReplacement().GroupVersion().String()
	}
	return removal, target.AtLeast(removed)
}

// stableVersionOf returns the newest stable API of a kind in its group, or "".
func stableVersionOf(kind schema.GroupVersionKind) string {
	for _, stable := range []string{"v2", "v1"} {
		kind.Version = stable
		if builtInAPIs().Recognizes(kind) {
			return kind.GroupVersion().String()
		}
	}
	return ""
}
