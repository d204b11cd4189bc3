package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kollect/kollect/api/v1alpha1"
)

func compileTarget(t *testing.T, c *Compiler, object v1alpha1.Object) *Target {
	t.Helper()
	target, _, err := c.Target(t.Context(), object.(v1alpha1.Target))
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func TestEachStepOnlyNarrowsATargetsNamespaces(t *testing.T) {
	const own, cluster = "Target: profileRef: pods, ", "ClusterTarget: profileRef: {name: pods, namespace: team}, "
	trusted := Policy{TrustedNamespaces: []string{"team"}}
	for _, test := range []struct {
		policy Policy
		target string
		scopes []string
		want   string
	}{
		{Policy{}, own, nil, "team"},
		{Policy{}, own, []string{"Scope: allowedNamespaces: [team, a]"}, "team"},
		{Policy{}, own + "includedNamespaces: [team, a]", nil, "barred ScopeNamespaceDenied"},
		{Policy{}, own, []string{"Scope: allowedNamespaces: [a]"}, "barred ScopeNamespaceDenied"},
		{Policy{DefaultIncluded: []string{"a"}}, own, nil, ""},
		{Policy{TrustedNamespaces: []string{"a"}}, own, nil, "team"},
		{trusted, own, nil, "a b team"},
		{trusted, own + "excludedNamespaces: [b]", []string{"Scope: deniedNamespaces: [a]"}, "team"},
		{trusted, own, []string{"Scope one: allowedNamespaces: [a, b]", "Scope two: allowedNamespaces: [b, team]"}, "b"},
		{trusted, own, []string{"Scope one: allowedNamespaces: [a]", "Scope two: allowedNamespaces: [b]"}, ""},
		{trusted, own, []string{"ClusterScope: deniedNamespaces: [a]"}, "a b team"},
		{Policy{DefaultIncluded: []string{"a"}}, cluster, nil, "a"},
		{Policy{DefaultIncluded: []string{"a"}, DefaultExcluded: []string{"team"}}, cluster + "includedNamespaces: [b, team]", nil, "b"},
		{Policy{}, cluster + "namespaceExcludeSelector: {}", []string{"ClusterScope: deniedNamespaces: [a]", "Scope: deniedNamespaces: [b]"}, "b team"},

		{Policy{}, own, []string{"Scope: allowedGVKs: [{version: v1, kind: Node}]"}, "barred ScopeGVKDenied"},
		{Policy{}, cluster, []string{"ClusterScope: allowedGVKs: [{version: v1, kind: Node}]"}, "barred ScopeGVKDenied"},
		{Policy{}, cluster, []string{"ClusterScope: allowedStaticRefNamespaces: [a]"}, "barred ScopeNamespaceDenied"},
		{Policy{}, cluster + "suspend: true", nil, "halted Suspended"},

		// Being barred ends rows, so anything that proves nothing comes first.
		{Policy{}, own + "includedNamespaces: [a], suspend: true", nil, "halted Suspended"},
		{Policy{}, own + "includedNamespaces: [Team]", nil, "halted InvalidSpec"},
		{Policy{}, own, []string{"Scope: allowedNamespaces: [Team]"}, "halted InvalidSpec"},
		{Policy{}, "Target: profileRef: absent", nil, "halted ProfileNotFound"},
	} {
		target := compileTarget(t, compilerWith(t, test.policy, test.scopes...), parse(t, test.target))
		got := strings.Join(slices.DeleteFunc([]string{"a", "b", "team"}, func(name string) bool { return !target.Namespaces.Admits(name, nil) }), " ")
		if target.Denied != "" {
			got = "barred " + target.Denied
		} else if target.Paused != "" {
			got = "halted " + target.Paused
		}
		if got != test.want {
			t.Errorf("%s under %+v and %v: got %q, want %q", test.target, test.policy, test.scopes, got, test.want)
		}
	}
}

func TestARevisionChangesWithAllThatATargetReads(t *testing.T) {
	const target, profile = "ClusterTarget: profileRef: {name: p, namespace: team}", "Profile p: " + podKind + "attributes: [{name: a, path: $.a}]"
	revision := func(requestedAt, text string, others ...string) string {
		object := parse(t, text)
		object.SetAnnotations(map[string]string{v1alpha1.RequestedAtAnnotation: requestedAt})
		return compileTarget(t, compilerWith(t, Policy{}, others...), object).Revision
	}
	all := []string{
		revision("", target, profile),
		revision("now", target, profile),
		revision("", target+", names: [a]", profile),
		revision("", target, strings.Replace(profile, "$.a", "$.b", 1)),
		revision("", target, strings.Replace(profile, "v1", "v2", 1)),
		revision("", target, profile, "ClusterScope: deniedNamespaces: [a]"),
		revision("", target, profile, "ClusterScope a: allowedNamespaces: [a]", "ClusterScope b: allowedNamespaces: [b]"),
	}
	if again := revision("", target, profile); again != all[0] {
		t.Errorf("the same target has the revisions %s and %s", all[0], again)
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(all))); len(distinct) != len(all) {
		t.Errorf("different targets share a revision: %v", all)
	}
}

func TestARevisionChangesWhenAProfileStartsToFoldHelmReleases(t *testing.T) {
	revision := func(folds string) string {
		profile := parse(t, "Profile p: "+secretKind+"attributes: [{name: a, path: $.metadata.name}]")
		profile.SetAnnotations(map[string]string{v1alpha1.HelmReleasesAnnotation: folds})
		return compileTarget(t, NewCompiler(Policy{}, objects{profile}), parse(t, "Target: profileRef: p")).Revision
	}
	if revision("true") == revision("false") {
		t.Errorf("both have the revision %s", revision("true"))
	}
}

func TestRulesForAnotherKindMatchNothing(t *testing.T) {
	target := compileTarget(t, compilerWith(t, Policy{}), parse(t, "Target: profileRef: pods, resourceRules: [{gvk: {version: v1, kind: Node}}]"))
	if target.Rules == nil || len(target.Rules) != 0 {
		t.Errorf("got the rules %#v, want an empty list", target.Rules)
	}
}

func compileInventory(t *testing.T, c *Compiler, text string) *Rollup {
	t.Helper()
	rollup, findings, err := c.Inventory(t.Context(), parse(t, text).(v1alpha1.Inventory))
	if err != nil || len(findings.Errors) > 0 {
		t.Fatal(err, findings.Errors)
	}
	return rollup
}

func TestAnInventorySelectsTargetsOfItsOwnKind(t *testing.T) {
	labelled := parse(t, "Target b: profileRef: pods")
	labelled.SetLabels(map[string]string{"audit": "yes"})
	compiler := NewCompiler(Policy{}, objects{labelled, parse(t, "Target a: profileRef: pods"), parse(t, "ClusterTarget c: profileRef: {name: pods}")})
	for text, want := range map[string]string{
		"Inventory:":                                               "team/x [team/a team/b] map[]",
		"Inventory: targetRefs: [a, c]":                            "team/x [team/a] map[team/c:TargetNotFound]",
		"ClusterInventory: targetRefs: []":                         "_cluster/x [c] map[]",
		"Inventory: targetSelector: {matchLabels: {audit: 'yes'}}": "team/x [team/b] map[]",
		"Inventory: targetRefs: [a], targetSelector: {matchLabels: {audit: 'yes'}}": "team/x [] map[]",
	} {
		compiled := compileInventory(t, compiler, text).Inventory
		if got := fmt.Sprint(compiled.ID, compiled.Targets, compiled.Missing); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestTheNearestTermsWin(t *testing.T) {
	for _, test := range [][4]string{ // the reference's, the sink's, the inventory's, and the result
		{"", "", "", "30s 10s 1000"},
		{"", "", "exportMinInterval: 1m, maxExportBytes: 500", "1m0s 10s 500"},
		{"", "exportMinInterval: 2m", "exportMinInterval: 1m", "2m0s 10s 1000"},
		{"", "exportMinInterval: 0s", "exportMinInterval: 1m", "0s 10s 1000"},
		{"exportMinInterval: 0s, maxExportBytes: 700", "exportMinInterval: 2m", "maxExportBytes: 500", "0s 10s 700"},
	} {
		compiler := compilerWith(t, operatorDefaults(), pgSink+test[1], "Scope a: minExportInterval: 10s", "Scope b: minExportInterval: 5s")
		export := compileInventory(t, compiler, "Inventory: databaseSinkRefs: [{name: x, "+test[0]+"}], "+test[2]).Exports[0]
		if got := fmt.Sprint(export.Interval, export.Floor, export.MaxBytes); got != test[3] || export.Blocked != nil {
			t.Errorf("%q: got %s, blocked by %v", test, got, export.Blocked)
		}
	}
}

func TestAScopeOfEitherKindHoldsEachFamilyOfSinks(t *testing.T) {
	for _, prefix := range []string{"", "Cluster"} {
		for _, family := range v1alpha1.SinkFamilies() {
			for allowed, want := range map[string]string{"x": v1alpha1.ReasonSinkNotFound, "other": v1alpha1.ReasonScopeSinkDenied} {
				scope := fmt.Sprintf("%sScope: %sSinkRefs: [%s], minExportInterval: 1m", prefix, family, allowed)
				object := parse(t, fmt.Sprintf("%sInventory: %sSinkRefs: [{name: x}]", prefix, family))
				rollup, _, err := compilerWith(t, operatorDefaults(), scope).Inventory(t.Context(), object.(v1alpha1.Inventory))
				if err != nil {
					t.Fatal(err)
				}
				if export := rollup.Exports[0]; export.Blocked.Reason != want || export.Floor != time.Minute {
					t.Errorf("%s: got %s with a floor of %s, want %s", scope, export.Blocked.Reason, export.Floor, want)
				}
			}
		}
	}
}
