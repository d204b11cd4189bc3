package selector

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

type grainMap = map[string]any

// fleet holds each resource's further grains, under a letter that tests name it by.
var fleet = []struct {
	letter, id string
	more       grainMap
}{
	{"a", "deployment:production/web", grainMap{"label": grainMap{"app": "web", "app.kubernetes.io/name": "Shop"}, "replicas": int64(3)}},
	{"b", "deployment:production/web-canary", grainMap{"label": grainMap{"app": "web"}, "images": []any{"nginx:1.27", "envoy:1"}}},
	{"c", "deployment:staging/api", grainMap{"label": grainMap{"app": "api"}, "annotation": grainMap{"docs": "https://example.com/a\nb"}}},
	{"d", "pod:production/web-1", grainMap{"phase": "Pending", "label": grainMap{"api": ""}}},
	{"e", "cluster_role:system:node", nil},
	{"f", "node:worker-3", nil},
	{"g", "cron_job:staging/backup", nil},
	{"h", "certificate.cert-manager.io:production/web", nil},
}

// selected returns the letters of what matches. It gives the selector only the
// grains that it says it reads, and checks that its bounds hold each match.
func selected(t *testing.T, selector *Selector) string {
	t.Helper()
	var letters string
	for _, member := range fleet {
		ref, err := Parse(member.id)
		if err != nil {
			t.Fatal(err)
		}
		grains := ref.Grains()
		maps.Copy(grains, member.more)
		matches := selector.Match(member.id, grains)
		maps.DeleteFunc(grains, func(name string, _ any) bool { return !selector.ReadsGrains() || !selector.Reads(name) })
		if selector.Match(member.id, grains) != matches {
			t.Errorf("%q reads a grain of %s that it does not declare", selector, member.id)
		}
		if !matches {
			continue
		}
		letters += member.letter
		if !slices.ContainsFunc(selector.Bounds(), func(bound Ref) bool {
			both, found := Intersect(bound, ref)
			return found && both == ref
		}) {
			t.Errorf("%q matches %s, outside its bounds %v", selector, member.id, selector.Bounds())
		}
	}
	return letters
}

var selections = []struct {
	form       Form
	text, want string
}{
	{Glob, "*", "abcdefgh"},
	{Glob, "kubernetes:*", "abcdefgh"},
	{Glob, "deployment:production/*", "ab"},
	{Glob, "deployment:*", "abc"},
	{Glob, "*web", "ah"},
	{Glob, "*net*", ""},
	{Glob, "*:staging/*", "cg"},
	{Glob, "CronJob:*", "g"},
	{Glob, "cluster_role:system:node", "e"},
	{Glob, "kubernetes:ClusterRole:system:*", "e"},
	{Glob, "node:worker-?", "f"},
	{Glob, "node:worker-[1-4]", "f"},
	{Glob, "node:worker-[!3]", ""},
	{Glob, "node:worker-[^3]", "f"},
	{Glob, "node:worker-[]3]", "f"},
	{Glob, "node:worker-[3", ""},
	{Glob, "node:WORKER-*", ""},
	{Glob, "Certificate.cert-manager.io:*", "h"},
	{List, "node:worker-3, kubernetes:Pod:production/web-1,", "df"},
	{List, "node:worker-*", ""},
	{List, "node:worker-3\r\n\n  pod:production/web-1\n", "df"},
	{List, "role:staging/x,node:worker-3\n", ""},
	{List, "pod:production/web-1 \t\nnode:worker-3", "df"},
	{Regexp, "deployment:prod", "ab"},
	{Regexp, "production", ""},
	{Regexp, "pod|node", "df"},
	{Regexp, "^kubernetes:(pod|node):", "df"},
	{Regexp, "kubernetes:pod:", "d"},
	{Regexp, ".*net", ""},
	{Regexp, ".*/web$", "ah"},
	{Grain, "label:app=web", "ab"},
	{Grain, "label:app:web", "ab"},
	{Grain, "label:app:W*", "ab"},
	{Grain, "label:app", "abc"},
	{Grain, "label:api", "d"},
	{Grain, "label:ap", ""},
	{Grain, "label:*:api", "c"},
	{Grain, "label:app.kubernetes.io/name=shop", "a"},
	{Grain, "annotation:docs=https://*b", "c"},
	{Grain, "annotation:docs:https://*", "c"},
	{Grain, "phase:pending", "d"},
	{Grain, "phase=Pending", "d"},
	{Grain, "phase", "d"},
	{Grain, "name:system:node", "e"},
	{Grain, "namespace:*", "abcdgh"},
	{Grain, "namespace:Staging", "cg"},
	{Grain, "kind:CronJob", "g"},
	{Grain, "kind:c*", "egh"},
	{Grain, "replicas:3", "a"},
	{Grain, "images:nginx:1.*", "b"},
	{GrainRegexp, "label:app:web|api", "abc"},
	{GrainRegexp, "label:*:sh.p", "a"},
	{GrainRegexp, "name:(?:web|api)$", "ach"},
	{Compound, "kubernetes:* and G@namespace:production", "abdh"},
	{Compound, "kubernetes:* and G@namespace:production and not E@.*-canary", "adh"},
	{Compound, "node:* or pod:* and G@namespace:staging", "f"},
	{Compound, "( node:* or pod:* ) and G@namespace:production", "d"},
	{Compound, "not deployment:* and G@namespace:staging", "g"},
	{Compound, "not(deployment:* or G@namespace:*)", "ef"},
	{Compound, "deployment:* not *-canary", "ac"},
	{Compound, "not not node:*", "f"},
	{Compound, `(E@(pod|node):[^)]\)?)`, "df"},
	{Compound, "T@kubernetes and P@phase:pend", "d"},
	{Compound, "T@kubernetes:node:worker-3 or L@cluster_role:system:node,pod:a/b", "ef"},
}

func TestSelectorsChoose(t *testing.T) {
	for _, test := range selections {
		t.Run(test.text, func(t *testing.T) {
			selector, err := ParseSelector(test.form, test.text)
			if err != nil {
				t.Errorf("%c %s: %v", test.form, test.text, err)
			} else if got := selected(t, selector); got != test.want {
				t.Errorf("%c %s chose %q, want %q", test.form, test.text, got, test.want)
			}
		})
	}
	if got := selected(t, nil); got != "abcdefgh" {
		t.Errorf("no selector chose %q", got)
	}
}

func TestBoundsNarrowTheSearch(t *testing.T) {
	for text, want := range map[string]string{
		"pod:prod/a":                        "pod:prod/a",
		"pod:prod/a*":                       "pod:prod/",
		"E@pod:prod/.*":                     "pod:prod/",
		"pod:prod*":                         "pod:",
		"G@kind:Pod and G@namespace:prod":   "pod:prod/",
		"(pod:* or job:*) and not *-canary": "pod: job:",
		"pod:* or G@label:app":              "pod: :",
		"pod:* and job:*":                   "",
	} {
		t.Run(text, func(t *testing.T) {
			selector, err := ParseSelector(Compound, text)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, bound := range selector.Bounds() {
				got = append(got, bound.String())
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s is bounded by %q, want %q", text, got, want)
			}
		})
	}
}

func TestBadSelectorsAreNamedWithTheirPosition(t *testing.T) {
	for _, test := range []struct {
		form       Form
		text, want string
	}{
		{Glob, "", "position 1: there is nothing to match"},
		{Glob, "worker-3", "position 1: write KIND:NAME"},
		{Glob, "kubernetes:deploymemt:*", "position 12: unknown kind `deploymemt` (did you mean `deployment`?)"},
		{Glob, "node:é[z-a]", "position 8: invalid character class range"},
		{Glob, "node:\xff*", "position 6: this is not UTF-8"},
		{Glob, strings.Repeat("*", MaxBytes+1), "at most 65536 bytes"},
		{List, "node:a, pod:b", "position 9: pod is namespaced"},
		{List, ",", "holds no ID"},
		{Regexp, "pod:(?!a)", "position 5: invalid or unsupported Perl syntax"},
		{Regexp, "a)|(b", "unexpected )"},
		{Grain, ":web", "position 1: the grain has no name"},
		{Grain, "kind:deploymemt", "position 6: unknown kind"},
		{GrainRegexp, "label:app:(", "missing closing )"},
		{GrainRegexp, "label:*:(", "position 9: missing closing )"},
		{GrainRegexp, "name:*", "position 6: missing argument"},
		{Compound, "pod:* and", "position 10: the selector ends"},
		{Compound, "pod:* node:*", "position 7: expected `and` or `or`"},
		{Compound, "pod:* AND node:*", "position 7: expected `and` or `or`"},
		{Compound, "or pod:*", "position 1: expected something to match"},
		{Compound, "* and (pod:* or *", "position 7: this `(` is never closed"},
		{Compound, "(* *)", "position 4: expected `and`, `or` or `)`"},
		{Compound, "pod:*)", "position 6: this `)` closes nothing"},
		{Compound, "* and I@role:web", "position 7: unknown matcher `I@`"},
		{Compound, "not G@", "position 7: there is nothing to match"},
		{Compound, "not T@pod", "position 7: the only type is `kubernetes`"},
		{Compound, strings.Repeat("(", 60000), "position 34: a selector may nest at most 32 deep"},
		{Compound, strings.Repeat("not ", 33) + "*", "nest at most 32 deep"},
	} {
		t.Run(fmt.Sprintf("%.40s", test.text), func(t *testing.T) {
			if _, err := ParseSelector(test.form, test.text); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("%c %.40s: %v, want %q", test.form, test.text, err, test.want)
			}
		})
	}
}

func FuzzParseSelector(f *testing.F) {
	for _, seed := range selections {
		f.Add(byte(seed.form), seed.text)
	}
	f.Fuzz(func(t *testing.T, form byte, text string) {
		selector, err := ParseSelector(Form(form), text)
		if err != nil {
			var fault *SyntaxError
			if !errors.As(err, &fault) || fault.Offset < 0 || fault.Offset > len(text) {
				t.Fatalf("an error without a position: %#v", err)
			}
			return
		}
		chosen := selected(t, selector)
		if Form(form) != Compound {
			return
		}
		// Wrapping fails only for a selector that is at a limit already.
		if others, err := ParseSelector(Compound, "not ( "+text+" )"); err == nil {
			if rest := selected(t, others); len(chosen)+len(rest) != len(fleet) || strings.ContainsAny(chosen, rest) {
				t.Errorf("%q chose %q, and its opposite %q", text, chosen, rest)
			}
		}
	})
}
