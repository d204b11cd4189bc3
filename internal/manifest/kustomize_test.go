package manifest

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var overlays = map[string]string{
	"app/base/kustomization.yaml":   "resources: [a.yaml]",
	"app/base/a.yaml":               configMap("a"),
	"app/base/unused.yaml":          configMap("unused"),
	"app/prod/kustomization.yaml":   "resources: [../base]\nnamePrefix: prod-\npatches: [{path: patch.yaml}]",
	"app/prod/patch.yaml":           configMap("a") + "data: {b: c}",
	"app/option/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [o.yaml]",
	"app/option/o.yaml":             configMap("o"),
	"app/plain.yaml":                configMap("plain"),
}

func overlaysWith(more map[string]string) map[string]string {
	files := maps.Clone(overlays)
	maps.Copy(files, more)
	return files
}

func TestATreeGivesTheKustomizationsThatNoOtherRefersTo(t *testing.T) {
	inTree(t, overlays)
	for path, want := range map[string]string{"app": "prod-a plain", "app/base": "a", "app/prod": "prod-a", "app/prod/kustomization.yaml": "prod-a"} {
		t.Run(path, func(t *testing.T) {
			names, report := readPaths(t, path)
			if names != want || len(report.Errors)+len(report.Suspects) > 0 {
				t.Errorf("got %q, %+v", names, report)
			}
		})
	}
	_, report := readPaths(t, "app/base")
	if len(report.Notes) != 1 || !strings.HasSuffix(report.Notes[0], filepath.FromSlash("do not use them: app/base/unused.yaml")) {
		t.Error(report.Notes)
	}
}

func TestKustomizationsThatDisagreeOnAnObjectGiveNeither(t *testing.T) {
	inTree(t, overlaysWith(map[string]string{"app/staging/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-"}))
	names, report := readPaths(t, "app")
	if names != "plain" || !strings.Contains(filepath.ToSlash(report.Errors.Error()), "ConfigMap prod-a: name either app/prod or app/staging") {
		t.Error(names, report.Errors)
	}
}

func TestAKustomizationThatCannotBeBuiltSaysWhyAndStaysOffTheNetwork(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	const patcher, network = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: 'URL/p.yaml'}", "fetches from the network"
	for _, test := range []struct{ name, kustomization, other, want string }{
		{"remote file", "resources:\n- URL/a.yaml", "", "kustomization.yaml:2: the kustomization " + network},
		{"remote repository", "Components: ['URL/org/repo.git//x?ref=v1']", "", network},
		{"remote patch", "resources: [../app/base]\npatches: [{path: 'URL/p.yaml'}]", "", network},
		{"remote data", "configMapGenerator: [{name: a, files: ['key=URL/a']}]", "", network},
		{"remote schema", "resources: [../app/base]\nopenapi: {path: 'URL/a'}", "", network},
		{"remote patch of a transformer", "transformers: [other.yaml]", patcher, network},
		{"remote patch of an inline transformer", `transformers: ["` + patcher + `"]`, "", network},
		{"plug-in", "generators: [other.yaml]", "{apiVersion: example.com/v1, kind: Exec, metadata: {name: a}}", "runs a plug-in"},
		{"Helm", "helmCharts: [{name: a}]", "", "runs Helm"},
		{"missing file", "resources: [absent.yaml]", "", "absent.yaml does not exist"},
		{"file outside", "resources: [../app/plain.yaml]", "", "lies outside"},
		{"circle", "resources: [.]", "", "in a circle"},
		{"broken resource", "resources: [other.yaml]", configMap("a") + "a: hunter2: c", "other.yaml:5: invalid YAML"},
		{"alias explosion", "resources: [other.yaml]", aliasBomb(), "aliases expand"},
		{"patch of nothing", "resources: [../app/base]\npatches: [{path: other.yaml}]", configMap("b") + "data: {a: hunter2}", "no resource matches"},
		{"broken patch", "resources: [../app/base]\npatches: [{patch: hunter2}]", "", "`kubectl kustomize k` says why"},
	} {
		t.Run(test.name, func(t *testing.T) {
			local := strings.NewReplacer("URL", server.URL)
			inTree(t, overlaysWith(map[string]string{"k/kustomization.yaml": local.Replace(test.kustomization), "k/other.yaml": local.Replace(test.other)}))
			names, report := readPaths(t, "k")
			message := report.Errors.Error()
			if names != "" || !strings.Contains(message, test.want) || strings.Contains(message, "hunter2") {
				t.Errorf("got %q: %s", names, message)
			}
		})
	}
}

func TestAliasesAreBoundedWhereverKustomizeWouldExpandThem(t *testing.T) {
	// These add just over the limit, so that the test ends even if they are expanded.
	aliases := configMap("a") + "x: &x [" + strings.Repeat("a,", 400) + "]\nz: [" + strings.Repeat("*x,", 400) + "]\n"
	asUTF16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(aliases)
	patch := strconv.Quote(aliases)
	for _, test := range []struct{ name, kustomization, other string }{
		{"inline patch", "resources: [../app/base]\npatches: [{patch: " + patch + "}]", ""},
		{"patch of a transformer", "resources: [../app/base]\ntransformers: [other.yaml]", "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, patch: " + patch + "}"},
		{"resource in UTF-16", "resources: [other.yaml]", asUTF16},
	} {
		t.Run(test.name, func(t *testing.T) {
			inTree(t, overlaysWith(map[string]string{"k/kustomization.yaml": test.kustomization, "k/other.yaml": test.other}))
			names, report := readPaths(t, "k")
			if names != "" || !strings.Contains(report.Errors.Error(), "aliases expand") {
				t.Errorf("got %q: %s", names, report.Errors)
			}
		})
	}
}

func TestALinkedKustomizationIsCheckedInEachDirectoryThatHasIt(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	inTree(t, map[string]string{
		"k/kustomization.yaml":                "resources: [../outer/inner, ../outer]",
		"outer/inner/kustomization.yaml":      "resources: [part]",
		"outer/inner/part/kustomization.yaml": "resources: [a.yaml]",
		"outer/inner/part/a.yaml":             configMap("a"),
		"outer/part/kustomization.yaml":       "resources: ['" + server.URL + "/a.yaml']",
	})
	if err := os.Symlink(filepath.FromSlash("inner/kustomization.yaml"), filepath.FromSlash("outer/kustomization.yaml")); err != nil {
		t.Skip(err)
	}
	_, report := readPaths(t, "k")
	if !strings.Contains(report.Errors.Error(), "fetches from the network") {
		t.Error(report.Errors)
	}
}

func TestAnEmptyResourceOfAKustomizationIsSuspect(t *testing.T) {
	for name, text := range map[string]string{"no byte": "", "a line end": "\n", "only comments": "---\n# Source: a\n"} {
		t.Run(name, func(t *testing.T) {
			inTree(t, overlaysWith(map[string]string{"app/base/kustomization.yaml": "resources: [a.yaml, b.yaml]", "app/base/b.yaml": text}))
			names, report := readPaths(t, "app/prod")
			if names != "prod-a" || filepath.ToSlash(report.Suspects.Error()) != "app/base/b.yaml: is empty" {
				t.Error(names, report.Suspects)
			}
		})
	}
}

func TestManifestsThatFluxChangesAreIncomplete(t *testing.T) {
	const flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: app}\nspec:\n  path: ./app/prod\n"
	for _, test := range []struct{ name, spec, path, want string }{
		{"namespace", "  targetNamespace: shop", ".", "flux.yaml:6: the rows are incomplete, since Flux sets the namespace of the objects in ./app/prod"},
		{"variables", "  postBuild: {substitute: {a: b}}", ".", "Flux substitutes variables"},
		{"no change", "  prune: true", ".", ""},
		{"manifests that were not read", "  targetNamespace: shop", "clusters", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			inTree(t, overlaysWith(map[string]string{"clusters/flux.yaml": flux + test.spec}))
			_, report := readPaths(t, test.path)
			if report.Unrendered != (test.want != "") || !strings.Contains(report.Errors.Error(), test.want) {
				t.Errorf("%+v", report)
			}
		})
	}
}
