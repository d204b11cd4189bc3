package files

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kollect/kollect/internal/config/compiled"
	"github.com/kollect/kollect/internal/inventory"
)

// object takes five lines, of which the spec is the last.
func object(kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: kollect.dev/v1alpha1\nkind: Kollect%s\nmetadata: {name: %s}\nspec: {%s}\n", kind, name, spec)
}

func profile(name string) string {
	return object("Profile", name, "targetGVK: {version: v1, kind: Pod}, attributes: [{name: a, path: $.a}]")
}

func secret(members string) string {
	return "---\napiVersion: v1\nkind: Secret\nmetadata: {name: db}\n" + members + "\n"
}

var database = object("DatabaseSink", "db", "type: postgres, postgres: {databaseRef: {name: db}, table: t}")

func from(text string) Options { return Options{Paths: []string{"-"}, Stdin: strings.NewReader(text)} }

func describe(config *Config) string {
	var lines []string
	for _, next := range config.Inventories {
		unknownTargets := map[inventory.UnknownTargets]string{inventory.LeaveUnknownTargets: "untouched", inventory.AwaitUnknownTargets: "pending", inventory.EndUnknownTargets: "removed"}
		lines = append(lines, fmt.Sprint(next.ID, next.Targets, " ", unknownTargets[next.UnknownTargets], " ", len(next.Sinks)))
	}
	return fmt.Sprint(strings.Join(lines, "; "), "; targets ", len(config.Targets))
}

func TestWhatIsLeftOutIsImplied(t *testing.T) {
	sink := database + secret("stringData: {dsn: x}")
	for name, test := range map[string]struct {
		text     string
		profiles []string
		prune    bool
		want     string
	}{
		"a target for each profile": {text: profile("a") + profile("b") + object("Target", "t", "profileRef: b") + sink,
			want: "_cli/default [default/a default/t] untouched 1; targets 2"},
		"prune":                    {text: profile("a"), prune: true, want: "_cli/default [default/a] removed 0; targets 1"},
		"built-in profiles beside": {text: profile("a"), profiles: []string{"nodes"}, want: "_cli/default [nodes default/a] untouched 0; targets 2"},
		"an inventory takes only its own": {text: profile("a") + profile("b") + sink + object("Inventory", "i", "targetRefs: [a]"),
			want: "default/i [default/a] removed 0; targets 1"},
		"built-in profiles stay out of it": {text: profile("a") + sink + object("Inventory", "i", "databaseSinkRefs: [{name: db}]"), profiles: []string{"nodes"},
			want: "default/i [default/a] removed 1; _cli/default [nodes] untouched 0; targets 2"},
		"no target proves nothing": {text: object("Inventory", "i", ""), prune: true, want: "default/i [] pending 0; targets 0"},
		"a suspended inventory":    {text: profile("a") + object("Inventory", "i", "suspend: true"), want: "; targets 0"},
		"a scope bars a sink": {text: profile("a") + sink + object("Scope", "s", "databaseSinkRefs: [other]") + object("Inventory", "i", "databaseSinkRefs: [{name: db}]"),
			want: "default/i [default/a] removed 0; targets 1"},
		"a scope bars a sink from the implicit inventory": {text: profile("a") + sink + object("Scope", "s", "databaseSinkRefs: [other]"),
			want: "_cli/default [default/a] untouched 0; targets 1"},
	} {
		t.Run(name, func(t *testing.T) {
			options := from(test.text)
			options.Profiles, options.Prune = test.profiles, test.prune
			config, err := Load(t.Context(), options)
			if err != nil {
				t.Errorf("%s: %v", name, err)
			} else if got := describe(config); got != test.want {
				t.Errorf("%s: got %s, want %s", name, got, test.want)
			}
		})
	}
}

func TestAFileThatAFailedCommandLeftEndsNoTargetsRows(t *testing.T) {
	withInventory := profile("a") + object("Inventory", "i", "")
	for name, test := range map[string]struct{ intact, left, want string }{
		"an empty file":    {withInventory, "", "default/i [default/a] pending 0; targets 1"},
		"an error message": {withInventory, "Error: the chart was not found", "default/i [default/a] pending 0; targets 1"},
		"with --prune":     {profile("a"), "", "_cli/default [default/a] untouched 0; targets 1"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for file, text := range map[string]string{"intact.yaml": test.intact, "left.yaml": test.left} {
				if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			config, err := Load(t.Context(), Options{Paths: []string{dir}, Prune: true})
			if err != nil {
				t.Fatal(err)
			}
			if got := describe(config); got != test.want || !strings.Contains(fmt.Sprint(config.Warnings), "left.yaml") {
				t.Errorf("got %s and the warnings %q, want %s", got, config.Warnings, test.want)
			}
		})
	}
}

func TestBuiltinProfilesServeWhereNothingSaysWhatToCollect(t *testing.T) {
	for sinks, options := range []Options{{}, from(database + secret("stringData: {dsn: x}"))} {
		config, err := Load(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		if got := describe(config); !strings.Contains(got, " deployments ") || strings.Contains(got, "helm-releases") || len(config.Inventories[0].Sinks) != sinks {
			t.Errorf("got %s", got)
		}
		for _, target := range config.Targets {
			if !target.Profile.Builtin || target.Profile.Kind.Version != "" {
				t.Errorf("%s does not follow the server's version", target.ID)
			}
		}
	}
	config, err := Load(t.Context(), Options{Profiles: []string{"helm-releases"}})
	if err != nil || !strings.Contains(config.Targets[0].Labels.String(), "owner=helm") {
		t.Errorf("helm-releases must select only Helm's Secrets: %v", err)
	}
}

func TestProblemsHaveTheirLine(t *testing.T) {
	for text, want := range map[string][]string{
		profile("a") + object("Target", "t", "profileRef: a, lableSelector: {}"):              {":10:", `"labelSelector"`},
		profile("a") + object("Targets", "t", ""):                                             {":8:", `"KollectTarget"`},
		strings.Replace(profile("a"), "v1alpha1", "v1", 1):                                    {":2:", "kollect.dev/v1alpha1"},
		strings.Replace(profile("a"), "kollect.dev", "kollect.io", 1):                         {":2:", "kollect.dev/v1alpha1"},
		strings.Replace(profile("a"), "name: a}", "name: a, namespace: _cli}", 1):             {":4:", "metadata.namespace"},
		strings.Replace(object("Inventory", "i", ""), "spec: {}", "", 1):                      {":2:", "spec: is missing"},
		profile("a") + object("Target", "t", "profileRef: b"):                                 {":10:", `no KollectProfile "b"`},
		profile("a") + object("Inventory", "i", "eventSinkRefs: [{name: e}]"):                 {":10:", `no KollectEventSink "e"`},
		object("Scope", "s", "minExportInterval: x") + object("Inventory", "i", "dedupe: no"): {":5: spec.minExportInterval", ":10:"},
		database: {":5:", "default/db", "not in the configuration"},
		database + secret("stringData: {dsn: '${env:KOLLECT_TEST_UNSET}'}"): {":10:", "KOLLECT_TEST_UNSET"},
		database + secret("data: {dsn: 'postgres://u:marker@h'}"):           {":10:", "stringData"},
		secret(""): {"no kollect.dev object"},
	} {
		t.Run(want[0], func(t *testing.T) {
			_, err := Load(t.Context(), from(text))
			for _, phrase := range want {
				if err == nil || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), "marker") {
					t.Errorf("%swant %q, got %v", text, phrase, err)
				}
			}
		})
	}
}

func TestSecretsTakeValuesFromTheEnvironment(t *testing.T) {
	t.Setenv("KOLLECT_TEST_VALUE", "p$1${env:HOME}")
	config, err := Load(t.Context(), from(profile("a")+database+secret(
		"data: {plain: dGV4dA==, whole: '${env:KOLLECT_TEST_VALUE}', dsn: b2xk}\nstringData: {dsn: 'u:${env:KOLLECT_TEST_VALUE}@h'}")))
	if err != nil {
		t.Fatal(err)
	}
	const want = "map[dsn:u:p$1${env:HOME}@h plain:text whole:p$1${env:HOME}]"
	if got := fmt.Sprintf("%s", config.Inventories[0].Sinks[0].Credentials.Data); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestValidateNeedsNeitherReferencesNorVariables(t *testing.T) {
	report, err := Validate(t.Context(), from(profile("a")+profile("a")+object("Target", "t", "profileRef: b")+database+secret("stringData: {dsn: '${env:KOLLECT_TEST_UNSET}'}")))
	warnings := strings.Join(report.Warnings, "\n")
	if err != nil || len(report.Errors) > 0 || report.Objects != 3 || !strings.Contains(warnings, "no KollectProfile") || !strings.Contains(warnings, "replaces the one at") {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestEveryStarterLoadsWithAndWithoutItsComments(t *testing.T) {
	t.Setenv("GIT_TOKEN", "x")
	words := map[string]string{
		"deployment": "apps/v1", "ConfigMaps": "v1", "secret": "v1", "horizontalpodautoscaler": "autoscaling/v2", "example.com/v2/Widget": "example.com/v2",
		"pods": "v1", "helm-releases": "v1", "flux-helmreleases": "",
	}
	for word, version := range words {
		t.Run(word, func(t *testing.T) {
			var text strings.Builder
			if err := WriteStarter(&text, word); err != nil {
				t.Fatal(err)
			}
			active, commented, _ := strings.Cut(text.String(), "# ---")
			for sinks, text := range []string{text.String(), active + "---" + strings.ReplaceAll(commented, "\n# ", "\n")} {
				config, err := Load(t.Context(), from(text))
				if err != nil {
					t.Fatalf("%v\n%s", err, text)
				}
				// In an inventory, a copy of a default profile is said to replace it.
				warnings := slices.DeleteFunc(config.Warnings, func(warning string) bool {
					return sinks == 1 && strings.Contains(warning, "takes the place of the built-in profile")
				})
				if len(warnings) > 0 || len(config.Inventories[0].Sinks) != sinks || len(config.Targets) < 30 {
					t.Fatalf("%d targets, and the warnings %q\n%s", len(config.Targets), warnings, text)
				}
				own := slices.IndexFunc(config.Targets, func(target *compiled.Target) bool { return !target.Profile.Builtin })
				got := config.Targets[own].Profile.Kind.GroupVersion().String()
				if version != "" && got != version {
					t.Errorf("got %s, want %s", got, version)
				}
			}
			if strings.Contains(text.String(), "allow-secret-extraction") != (word == "helm-releases") {
				t.Error("only helm-releases may opt in to Secrets")
			}
		})
	}
	if err := WriteStarter(&strings.Builder{}, "deploymnet"); err == nil || !strings.Contains(err.Error(), `"Deployment"`) {
		t.Errorf("got %v, want a suggestion", err)
	}
}

func TestAMisspeltProfileBesideATargetIsPlaced(t *testing.T) {
	var text strings.Builder
	if err := WriteStarter(&text, "example.com/v1/Widget"); err != nil {
		t.Fatal(err)
	}
	report, err := Validate(t.Context(), from(strings.Replace(text.String(), "profiles: default", "profiles: default, helm-release", 1)))
	if err != nil || len(report.Errors) != 1 || report.Errors[0].Line == 0 || !strings.Contains(report.Errors[0].Message, `"helm-releases"`) {
		t.Errorf("got %+v, %v", report, err)
	}
}
