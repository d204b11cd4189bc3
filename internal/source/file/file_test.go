package file

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubectlyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
	"sigs.k8s.io/yaml/kyaml"

	"github.com/kollect/kollect/internal/manifest"
	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/object/fieldmask"
	"github.com/kollect/kollect/internal/source"
	"github.com/kollect/kollect/internal/testenv"
)

var (
	deployments = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	nodes       = schema.GroupKind{Kind: "Node"}
	issuers     = schema.GroupKind{Group: "example.com", Kind: "Issuer"}
	widgets     = schema.GroupKind{Group: "example.com", Kind: "Widget"}
)

func deployment(metadata, spec string) string {
	return "{apiVersion: apps/v1, kind: Deployment, metadata: {" + metadata + "}, spec: {" + spec + "}, status: {x: 1}}\n"
}

func load(t *testing.T, options Options, input string) (*Source, Report) {
	t.Helper()
	options.Paths, options.Stdin = []string{"-"}, strings.NewReader(input)
	options.Wanted = map[schema.GroupKind]Want{deployments: {"v1", fieldmask.Path("spec")}, nodes: {}, issuers: {}, widgets: {}}
	files, report, err := Load(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return files, report
}

func list(t *testing.T, files *Source, kind schema.GroupKind, query source.Query) (objects []source.Object, err error) {
	t.Helper()
	if query.Resource, err = files.Resolve(t.Context(), kind.WithVersion("")); err != nil {
		t.Fatal(err)
	}
	_, err = files.List(t.Context(), query, func(object source.Object) { objects = append(objects, object) })
	return objects, err
}

// metadata joins one field of each object of a kind.
func metadata(t *testing.T, files *Source, kind schema.GroupKind, query source.Query, field string) string {
	t.Helper()
	objects, err := list(t, files, kind, query)
	if err != nil {
		t.Fatal(err)
	}
	var values []string
	for _, obj := range objects {
		values = append(values, fmt.Sprint(object.At(obj, "metadata", field)))
	}
	return strings.Join(values, " ")
}

func TestAnObjectIsMaskedAndCompletedAsAClusterWould(t *testing.T) {
	files, _ := load(t, Options{}, deployment("name: web, labels: {a: b}, annotations: {c: d}", "t: [{metadata: {creationTimestamp: null}}], other: null"))
	objects, _ := list(t, files, deployments, source.Query{Mask: fieldmask.Whole})
	got, _ := object.Append(nil, objects[0])
	// The UID is pinned: stored rows are keyed by it.
	want := `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"labels":{"a":"b"},"name":"web","namespace":"default",` +
		`"uid":"81eeab12-9f49-8d0a-a3b2-857e0a8ceb21"},"spec":{"other":null,"t":[{"metadata":{}}]}}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if objects, _ = list(t, files, deployments, source.Query{}); objects[0]["spec"] != nil {
		t.Error("the query's own mask was not applied")
	}
}

func TestScopeComesFromBuiltInKindsThenCRDs(t *testing.T) {
	files, _ := load(t, Options{Namespace: "prod"}, `
{apiVersion: v1, kind: Node, metadata: {name: a, namespace: stray}}
{apiVersion: example.com/v1, kind: Issuer, metadata: {name: a, namespace: stray}}
{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}, spec: {group: example.com, names: {kind: Issuer}, scope: Cluster}}
`+deployment("name: a, namespace: ''", "")+deployment("name: a, namespace: dev", ""))
	for kind, want := range map[schema.GroupKind]string{nodes: "<nil>", issuers: "<nil>", widgets: "prod", deployments: "prod dev"} {
		resource, _ := files.Resolve(t.Context(), kind.WithVersion("v1"))
		if got := metadata(t, files, kind, source.Query{}, "namespace"); got != want || resource.Namespaced != (want != "<nil>") {
			t.Errorf("%s: in %q, want %q; namespaced: %v", kind, got, want, resource.Namespaced)
		}
	}
}

func TestTheLaterOfTwoWinsWithAWarning(t *testing.T) {
	files, report := load(t, Options{}, deployment("name: a, uid: first", "")+deployment("name: a, namespace: default, uid: second", ""))
	want := []string{"<stdin>:2: Deployment default/a replaces the one at <stdin>:1"}
	if got := metadata(t, files, deployments, source.Query{}, "uid"); got != "second" || !cmp.Equal(report.Warnings, want) {
		t.Error(got, report.Warnings)
	}
}

func TestObjectsThatShareAUIDGetDerivedOnes(t *testing.T) {
	derived, _ := load(t, Options{}, deployment("name: a", "")+deployment("name: b, uid: own", ""))
	files, report := load(t, Options{}, deployment("name: a, uid: same", "")+deployment("name: b, uid: own", "")+
		"{apiVersion: v1, kind: Unwanted, metadata: {name: c, uid: same}}")
	if got := metadata(t, files, deployments, source.Query{}, "uid"); got != metadata(t, derived, deployments, source.Query{}, "uid") || len(report.Warnings) != 1 {
		t.Error(got, report.Warnings)
	}
}

func TestAnotherVersionIsCollectedWithAWarning(t *testing.T) {
	files, report := load(t, Options{}, "{apiVersion: apps/v1beta2, kind: Deployment, metadata: {name: a}}")
	objects, _ := list(t, files, deployments, source.Query{})
	if len(objects) != 1 || objects[0]["apiVersion"] != "apps/v1beta2" || len(report.Warnings) != 1 {
		t.Error(objects, report.Warnings)
	}
}

func TestAWantedKindInAnotherBuiltInGroupDrawsAWarning(t *testing.T) {
	_, report := load(t, Options{}, "{apiVersion: extensions/v1beta1, kind: Deployment, metadata: {name: a}}{apiVersion: example.com/v1, kind: Node, metadata: {name: a}}")
	if len(report.Warnings) != 1 || !strings.Contains(report.Warnings[0], `for API group "apps", not "extensions"`) {
		t.Error(report.Warnings)
	}
}

func TestListHonoursNamespaceAndName(t *testing.T) {
	files, _ := load(t, Options{}, deployment("name: a, namespace: p, uid: pa", "")+deployment("name: b, namespace: p, uid: pb", "")+deployment("name: a, namespace: q, uid: qa", ""))
	for want, query := range map[string]source.Query{"pa pb qa": {}, "pa pb": {Namespace: "p"}, "qa": {Namespace: "q", Name: "a"}, "": {Namespace: "q", Name: "b"}} {
		if got := metadata(t, files, deployments, query, "uid"); got != want {
			t.Errorf("%+v: got %q, want %q", query, got, want)
		}
	}
}

func TestNamespacesAreAlwaysKept(t *testing.T) {
	files, _ := load(t, Options{}, "{apiVersion: v1, kind: Namespace, metadata: {name: p, annotations: {a: b}}}"+
		deployment("name: a, namespace: p", "")+deployment("name: a, namespace: q", ""))
	all := source.Query{Mask: fieldmask.Whole}
	if got := metadata(t, files, namespaceKind, all, "annotations") + metadata(t, files, namespaceKind, all, "labels"); got != "map[a:b]map[kubernetes.io/metadata.name:p]" {
		t.Error(got)
	}
	if got := files.UndeclaredNamespaces(); !cmp.Equal(got, []string{"q"}) {
		t.Error(got)
	}
}

func TestBrokenOrEmptyInputProvesNothing(t *testing.T) {
	for _, test := range []struct {
		input      string
		allowEmpty bool
		objects    int
		want       error
	}{
		{deployment("name: a", "") + "a: b: c", true, 1, source.ErrInputUnreadable},
		{"{apiVersion: apps/v1, kind: deployment, metadata: {name: a}}", false, 0, source.ErrInputUnreadable},
		{"# nothing\n", false, 0, source.ErrInputEmpty},
		{"{apiVersion: v1, kind: List, items: []}", false, 0, source.ErrInputEmpty},
		{"", true, 0, nil},
		{"{apiVersion: v1, kind: Unwanted, metadata: {name: a}}", false, 0, nil},
	} {
		files, _ := load(t, Options{AllowEmpty: test.allowEmpty}, test.input)
		if objects, err := list(t, files, deployments, source.Query{}); len(objects) != test.objects || !errors.Is(err, test.want) {
			t.Errorf("%q: %d objects, %v", test.input, len(objects), err)
		}
	}
}

// asKubectlReads returns the objects in a file, by kubectl's libraries.
func asKubectlReads(t *testing.T, path string) (objects []any) {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for documents := kubectlyaml.NewYAMLReader(bufio.NewReader(file)); ; {
		text, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects
		}
		if text, err = yaml.YAMLToJSON(text); err != nil {
			t.Fatal(err)
		}
		value, _ := object.Parse(text)
		if items, isList := object.At(value, "items").([]any); isList {
			objects = append(objects, items...)
		} else if object.At(value, "metadata", "name") != nil {
			objects = append(objects, value)
		}
	}
}

func TestRealManifestsAreReadWholeAndAsKubectlReadsThem(t *testing.T) {
	dir := testenv.External(t, "real-manifests")
	var got, want []any
	for _, path := range manifest.Walk(dir).Files {
		want = append(want, asKubectlReads(t, path)...)
	}
	if _, err := manifest.ReadObjects(t.Context(), []string{dir}, nil, func(d *manifest.Document) { got = append(got, d.Value) }); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%.2000s", diff)
	}
	_, report, err := Load(t.Context(), Options{Paths: []string{dir}})
	if err != nil || len(report.Errors) > 0 || report.Objects != len(want) || len(want) < 100 {
		t.Errorf("%v: %+v; want %d objects", err, report, len(want))
	}
}

func TestALargeListStreamsInEveryFormThatKubectlWrites(t *testing.T) {
	var objects []any
	for _, path := range manifest.Walk(testenv.External(t, "real-manifests")).Files {
		objects = append(objects, asKubectlReads(t, path)...)
	}
	want := slices.Repeat(objects, 2)
	for name, marshal := range map[string]func(any) ([]byte, error){
		"json":  func(value any) ([]byte, error) { return object.Append(nil, value) },
		"yaml":  yaml.Marshal,
		"kyaml": new(kyaml.Encoder).Marshal,
	} {
		text, err := marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": want})
		if err != nil || len(text) < 2<<20 {
			t.Fatalf("%s: %d bytes, %v", name, len(text), err)
		}
		var got []any
		report, _ := manifest.ReadObjects(t.Context(), []string{"-"}, bytes.NewReader(text), func(d *manifest.Document) { got = append(got, d.Value) })
		if diff := cmp.Diff(want, got); diff != "" || len(report.Errors) > 0 {
			t.Errorf("%s: %v %.1000s", name, report.Errors, diff)
		}
	}
}

func TestEqualCopiesDrawNoWarning(t *testing.T) {
	files, report := load(t, Options{}, strings.Repeat(deployment("name: a, uid: one", "list: [1, {a: b, c: d}]"), 2))
	got := metadata(t, files, deployments, source.Query{}, "uid")
	if got != "one" || len(report.Warnings) > 0 {
		t.Error(got, report.Warnings)
	}
}

func TestOtherKindsAreCountedOrKept(t *testing.T) {
	const input = "{apiVersion: v1, kind: Secret, metadata: {name: a}}{apiVersion: v1, kind: Secret, metadata: {name: b}}{apiVersion: v1, kind: Node, metadata: {name: a}}"
	secrets := schema.GroupKind{Kind: "Secret"}
	_, report := load(t, Options{}, input)
	if !cmp.Equal(report.LeftOut, map[schema.GroupKind]int{secrets: 2}) {
		t.Error(report.LeftOut)
	}
	files, report := load(t, Options{Others: fieldmask.Whole}, input)
	got := metadata(t, files, secrets, source.Query{}, "name")
	if got != "a b" || len(report.LeftOut) > 0 || len(files.Kinds()) != 2 {
		t.Error(got, report.LeftOut, files.Kinds())
	}
}

func TestAReleasedSourceProvesNothing(t *testing.T) {
	files, _ := load(t, Options{}, deployment("name: a", ""))
	files.Release()
	if _, err := list(t, files, deployments, source.Query{}); err == nil {
		t.Error("the list succeeded")
	}
}
