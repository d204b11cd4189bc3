package collect

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kollect/kollect/internal/config/compiled"
	"github.com/kollect/kollect/internal/extract"
	"github.com/kollect/kollect/internal/extract/budget"
	"github.com/kollect/kollect/internal/object/fieldmask"
	"github.com/kollect/kollect/internal/source/file"
	"github.com/kollect/kollect/internal/testenv/kubetest"
)

var nodes = schema.GroupVersionKind{Version: "v1", Kind: "Node"}

var (
	someNamespaces = kubetest.Namespace("a", "labels: {tier: prod}") +
		kubetest.Namespace("in", "annotations: {kollect.dev/namespace-watch: enabled}") +
		kubetest.Namespace("out", "labels: {kollect.dev/watch: disabled, tier: prod}")
	someObjects = configMap("a", "x", "app: web", "") + configMap("a", "y", "", "") + configMap("a", "no", "kollect.dev/watch: disabled", "") +
		configMap("in", "x", "", "") + configMap("out", "x", "", "") + configMap("out", "yes1", "kollect.dev/watch: enabled", "") +
		"---\n{apiVersion: v1, kind: Node, metadata: {name: n1}}\n"
)

func loadFiles(t *testing.T, input string) *file.Source {
	t.Helper()
	wanted := map[schema.GroupKind]file.Want{configMaps.GroupKind(): {Mask: fieldmask.Whole}, nodes.GroupKind(): {}}
	files, _, err := file.Load(t.Context(), file.Options{Paths: []string{"-"}, Stdin: strings.NewReader(input), Wanted: wanted})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func collectFiles(t *testing.T, input string, options Options, all *compiled.Inventory, targets ...*compiled.Target) (*Collector, string) {
	t.Helper()
	files := loadFiles(t, input)
	engine := New(files, options)
	for _, target := range targets {
		engine.SetTarget(target)
	}
	table := engine.SetInventory(all)
	if err := engine.Once(t.Context()); err != nil {
		t.Fatal(err)
	}
	return engine, describe(table)
}

func policy(expression string) *extract.Policy {
	return must(extract.CompilePolicy(expression, configMaps.GroupKind(), nil, false, &budget.Budget{}))
}

func TestWhatATargetSelects(t *testing.T) {
	type target = compiled.Target
	for name, test := range map[string]struct {
		edit   func(*target)
		within []string
		input  string
		want   string
	}{
		"markers decide when nothing else does": {want: "t:a/x t:a/y t:in/x t:out/yes1 | t:*=complete t:a=complete-1 t:out=complete-1"},
		"markers that are ignored":              {edit: func(t *target) { t.IgnoreMarkers = true }, want: "t:a/no t:a/x t:a/y t:in/x t:out/x t:out/yes1 | t:*=complete"},
		"opting in":                             {edit: func(t *target) { t.OptIn = true }, want: "t:in/x t:out/yes1 | t:*=NotSelected t:a=complete t:in=complete t:out=complete"},
		"included namespaces":                   {edit: func(t *target) { t.Namespaces.Only = []string{"a"} }, want: "t:a/x t:a/y | t:*=NotSelected t:a=complete-1"},
		"no namespace at all":                   {edit: func(t *target) { t.Namespaces.Only = []string{} }, want: "| t:*=NotSelected"},
		"a marker does not undo an exclusion":   {edit: func(t *target) { t.Namespaces.Except = []string{"a", "out"} }, want: "t:in/x | t:*=complete t:a=NotSelected t:out=NotSelected"},
		"both selectors": {
			edit: func(t *target) {
				t.Namespaces.Selector, t.Namespaces.ExceptSelector = selector("tier=prod"), selector("kubernetes.io/metadata.name=out")
			},
			want: "t:a/x t:a/y | t:*=NotSelected t:a=complete-1",
		},
		"names":  {edit: func(t *target) { t.Names = []string{"y", "no"} }, want: "t:a/y | t:*=complete t:a=complete-1"},
		"labels": {edit: func(t *target) { t.Labels = selector("app in (web)") }, want: "t:a/x | t:*=complete"},
		"any one rule": {
			edit: func(t *target) {
				t.Rules = []compiled.Rule{{Labels: selector("app")}, {Namespaces: selector("!tier"), Policy: policy("object.metadata.name == 'x'")}}
			},
			want: "t:a/x t:in/x | t:*=NotSelected t:a=complete t:in=complete t:out=complete",
		},
		"rules for other kinds only":        {edit: func(t *target) { t.Rules = []compiled.Rule{} }, want: "| t:*=complete"},
		"a run within one namespace":        {within: []string{"in"}, want: "t:in/x | t:in=complete"},
		"no Namespaces and no need of them": {input: someObjects, want: "t:a/x t:a/y t:in/x t:out/x t:out/yes1 | t:*=complete t:a=complete-1"},
		"a selector without Namespaces": {
			edit: func(t *target) { t.Namespaces.Selector = selector("tier") }, input: someObjects, want: "| t:*=NamespacesUnknown",
		},
		"a selector with some of them": {
			edit:  func(t *target) { t.Namespaces.Selector = selector("tier") },
			input: someObjects + kubetest.Namespace("a", "labels: {tier: prod}"),
			want:  "t:a/x t:a/y | t:*=NotSelected t:a=complete-1 t:in=NamespacesUnknown t:out=NamespacesUnknown",
		},
		"a broken file": {input: configMap("a", "x", "", "") + "---\n{", want: "t:a/x | t:*=InputUnreadable"},
		"a cluster-scoped kind ignores namespace filters": {
			edit: func(t *target) { t.Profile, t.OptIn, t.Namespaces.Only = profileOf(nodes, "$.a"), true, []string{"a"} }, want: "t:/n1 | t:*=complete",
		},
		"a cluster-scoped kind is outside any -n": {edit: func(t *target) { t.Profile = profileOf(nodes, "$.a") }, within: []string{"a"}, want: "| t:a=NotSelected"},
		"a cluster-scoped kind is not a tenant's": {edit: func(t *target) { t.Profile, t.NamespacedOnly = profileOf(nodes, "$.a"), true }, want: "| t:*=ScopeNamespaceDenied"},
		"a paused target":                         {edit: func(t *target) { t.Profile, t.Paused = nil, "Suspended" }, want: "| t:*=Suspended"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := targetOf("t", configMaps)
			if test.edit != nil {
				test.edit(spec)
			}
			input := cmp.Or(test.input, someNamespaces+someObjects)
			if _, got := collectFiles(t, input, Options{Within: test.within}, inventoryOf(spec), spec); got != test.want {
				t.Errorf("\n got %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestAFailingPolicyIsAGapAndAFailingAttributeKeepsItsRow(t *testing.T) {
	ruled, broken := targetOf("ruled", configMaps, "a"), targetOf("broken", configMaps, "in")
	ruled.Rules = []compiled.Rule{{Policy: policy("object.metadata.labels.app == 'web'")}}
	broken.Profile = profileOf(configMaps, "cel:1 / size(object.data.v)")
	collector, got := collectFiles(t, someNamespaces+someObjects, Options{}, inventoryOf(ruled, broken), ruled, broken)
	if want := "broken:in/x ruled:a/x | broken:*=NotSelected broken:in=complete ruled:*=NotSelected ruled:a=MatchPolicyFailed-1"; got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	if status, _ := collector.TargetStatus(ruled.ID); status.PolicyFailures != 1 || !strings.HasPrefix(status.LastPolicyError, "a/y: matchPolicy") {
		t.Errorf("the policy's failure is told as %+v", status)
	}
	if status, _ := collector.TargetStatus(broken.ID); status.ExtractionFailures != 1 || !strings.HasPrefix(status.LastExtractionError, "in/x: ") {
		t.Errorf("the attribute's failure is told as %+v", status)
	}
}

func TestLikelyTypingMistakesAreNamed(t *testing.T) {
	for name, test := range map[string]struct {
		edit           func(*compiled.Target)
		matchesNothing bool
		empty          []string
	}{
		"a path with values":    {edit: func(t *compiled.Target) { t.Profile = profileOf(configMaps, "$.metadata.labels.app") }},
		"absent or empty":       {edit: func(t *compiled.Target) { t.Profile = profileOf(configMaps, "$.dta", "$.data.v", "$.metadata.name") }, empty: []string{"a0", "a1"}},
		"a selector":            {edit: func(t *compiled.Target) { t.Labels = selector("ap=web") }, matchesNothing: true},
		"a namespace":           {edit: func(t *compiled.Target) { t.Namespaces.Only = []string{"typo"} }, matchesNothing: true},
		"only an opt-out":       {edit: func(t *compiled.Target) { t.Names = []string{"no"} }},
		"a built-in profile":    {edit: func(t *compiled.Target) { t.Profile.Builtin, t.Labels = true, selector("ap=web") }},
		"a target that is held": {edit: func(t *compiled.Target) { t.Paused = "Suspended" }},
	} {
		t.Run(name, func(t *testing.T) {
			spec := targetOf("t", configMaps)
			test.edit(spec)
			collector, _ := collectFiles(t, someNamespaces+someObjects, Options{}, inventoryOf(spec), spec)
			status, _ := collector.TargetStatus(spec.ID)
			if status.MatchesNothing != test.matchesNothing || !slices.Equal(status.EmptyAttributes, test.empty) {
				t.Errorf("matches nothing: %t; empty: %v", status.MatchesNothing, status.EmptyAttributes)
			}
		})
	}
}

func TestWhatAnInventoryShows(t *testing.T) {
	first, last, machines := targetOf("first", configMaps, "a", "in"), targetOf("last", configMaps, "a"), targetOf("nodes", nodes)
	last.Names = []string{"x"}
	for name, test := range map[string]struct {
		edit func(*compiled.Inventory)
		want string
	}{
		"every row":    {func(*compiled.Inventory) {}, "first:a/x first:a/y first:in/x last:a/x nodes:/n1 |"},
		"one a UID":    {func(i *compiled.Inventory) { i.Dedupe = true }, "first:a/y first:in/x last:a/x nodes:/n1 |"},
		"some targets": {func(i *compiled.Inventory) { i.Targets = i.Targets[:1] }, "last:a/x | last:*=NotSelected last:a=complete"},
		"some namespaces": {
			func(i *compiled.Inventory) { i.Namespaces.Selector = selector("!tier") },
			"first:in/x nodes:/n1 | first:*=NotSelected first:in=complete last:*=NotSelected nodes:*=complete",
		},
	} {
		t.Run(name, func(t *testing.T) {
			all := inventoryOf(last, first, machines)
			test.edit(all)
			if _, got := collectFiles(t, someNamespaces+someObjects, Options{}, all, first, last, machines); !strings.HasPrefix(got, test.want) {
				t.Errorf("\n got %s\nwant %s", got, test.want)
			}
		})
	}
}
