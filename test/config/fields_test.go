package config_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kollect/kollect/internal/testenv"
)

const objects = `
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tier: front}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: data, labels: {kollect.dev/watch: enabled}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: a, generation: 7, labels: {app: web}}, data: {pin: "1", x: one}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: b}, data: {x: two}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: data, name: c, labels: {app: db}}, data: {x: two}}
`

type row struct {
	Name       string
	Attributes json.RawMessage
}

func manifest(kind, name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: kollect.dev/v1alpha1, kind: Kollect%s, metadata: {name: %s}, spec: {%s}}\n", kind, name, spec)
}

func profile(members string) string {
	return manifest("Profile", "maps", "targetGVK: {version: v1, kind: ConfigMap}, "+members)
}

func collect(t *testing.T, config string, flags ...string) (rows []row) {
	t.Helper()
	user := testenv.NewUser(t)
	output := user.Pipe(config, 0, append([]string{"collect", "--config", "-", "--from", user.Write("objects.yaml", objects), "-o", "ndjson"}, flags...)...)
	for line := range strings.Lines(output.Stdout) {
		var next row
		if err := json.Unmarshal([]byte(line), &next); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, next)
	}
	return rows
}

func TestEachFieldOfASelectionChoosesObjects(t *testing.T) {
	const front = "{matchLabels: {tier: front}}"
	target := func(members string) string { return manifest("Target", "t", "profileRef: maps, "+members) }
	rule := func(members string) string {
		return target("resourceRules: [{gvk: {version: v1, kind: ConfigMap}, " + members + "}]")
	}
	const everything = "profileRef: {name: maps, namespace: default}"
	clusterTarget := func(members string) string { return manifest("ClusterTarget", "t", everything+", "+members) }
	scope := func(members string) string { return manifest("Scope", "s", members) + target("") }
	clusterScope := func(members string) string { return manifest("ClusterScope", "s", members) + clusterTarget("") }
	rollUp := func(members string) string {
		return manifest("ClusterTarget", "t", everything) + manifest("ClusterTarget", "u", everything) + manifest("ClusterInventory", "all", members)
	}
	for config, want := range map[string]string{
		target(""):                                               "abc",
		target("includedNamespaces: [data]"):                     "c",
		target("excludedNamespaces: [data]"):                     "ab",
		target("namespaceSelector: " + front):                    "ab",
		target("namespaceExcludeSelector: " + front):             "c",
		target("names: [b, c]"):                                  "bc",
		target("labelSelector: {matchLabels: {app: web}}"):       "a",
		target("watchMode: OptIn"):                               "c",
		rule("namespaceSelector: " + front):                      "ab",
		rule("matchLabels: {app: db}"):                           "c",
		rule("matchExpressions: [{key: app, operator: Exists}]"): "ac",
		rule(`matchPolicy: 'object.data.x == "two"'`):            "bc",
		rollUp(""):                            "aabbcc",
		rollUp("dedupe: byResourceUID"):       "abc",
		rollUp("namespaces: [data]"):          "cc",
		rollUp("namespaceSelector: " + front): "aabb",
		rollUp("targetRefs: [u]"):             "abc",

		clusterTarget("includedNamespaces: [shop], names: [b, c]"):         "b",
		clusterTarget("watchMode: OptIn"):                                  "c",
		scope("allowedNamespaces: [shop]"):                                 "ab",
		scope("deniedNamespaces: [shop]"):                                  "c",
		scope("allowedNamespaces: [shop, data], deniedNamespaces: [data]"): "ab",
		scope("allowedGVKs: [{version: v1, kind: ConfigMap}]"):             "abc",
		clusterScope("allowedNamespaces: [shop]"):                          "ab",
		clusterScope("deniedNamespaces: [shop]"):                           "c",
	} {
		var names []string
		for _, row := range collect(t, profile("attributes: [{name: x, path: $.data.x}]")+config) {
			names = append(names, row.Name)
		}
		if slices.Sort(names); strings.Join(names, "") != want {
			t.Errorf("%scollects %v, want %s", config, names, want)
		}
	}
}

func TestEachFieldOfAProfileShapesTheRow(t *testing.T) {
	const (
		kind     = `"apiVersion":"v1","kind":"ConfigMap"`
		metadata = "export: {mode: Resource, include: MetadataOnly, "
		data     = "export: {mode: Resource, include: SpecOnly, "
		pin      = "attributes: [{name: pin, path: $.data.pin}]"
	)
	for _, test := range []struct{ members, flags, want string }{
		{"attributes: [{name: x, path: '$..x'}]", "", `{"x":["one"]}`},
		{"attributes: [{name: x, path: '$..x', type: string}]", "", `{"x":"one"}`},
		{"attributes: [{name: absent, path: $.absent}]", "", `{"absent":null}`},
		{"attributes: [{name: absent, path: $.absent, optional: true}]", "", `{}`},
		{pin, "", `{"pin":"1"}`},
		{pin, "--scrub-keys=pin", `{"pin":"[redacted]"}`},
		{pin + ", export: {prune: {scrubKeys: [pin]}}", "", `{"pin":"[redacted]"}`},
		{"export: {mode: Resource}", "", `{"resource":{"apiVersion":"v1","data":{"pin":"1","x":"one"},"kind":"ConfigMap","metadata":{"labels":{"app":"web"}}}}`},
		{"export: {mode: Resource, include: StatusOnly}", "", `{"resource":{` + kind + `}}`},
		{metadata + "as: whole}", "", `{"whole":{` + kind + `,"metadata":{"labels":{"app":"web"}}}}`},
		{metadata + "prune: {defaults: false}}", "", `"metadata":{"generation":7,"labels":{"app":"web"}}`},
		{metadata + "dedupeIdentity: false}", "", `"metadata":{"labels":{"app":"web"},"name":"a","namespace":"shop"`},
		{data + "prune: {jsonPointers: [/data/pin]}}", "", `{"resource":{"apiVersion":"v1","data":{"x":"one"},"kind":"ConfigMap"}}`},
		{data + "prune: {jsonPaths: [$..x]}}", "", `"data":{"pin":"1"}`},
	} {
		rows := collect(t, profile(test.members)+manifest("Target", "t", "profileRef: maps, names: [a]"), strings.Fields(test.flags)...)
		if len(rows) != 1 || !strings.Contains(string(rows[0].Attributes), test.want) {
			t.Errorf("%s %s: got %s, want %s", test.members, test.flags, rows, test.want)
		}
	}
}
