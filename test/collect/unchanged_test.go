package collect_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kollect/kollect/internal/store/sqlite"
	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/kubetest"
)

// wholeDeployments takes more members of the profile's spec.
const wholeDeployments = `{apiVersion: kollect.dev/v1alpha1, kind: KollectProfile, metadata: {name: whole},
  spec: {targetGVK: {group: apps, version: v1, kind: Deployment}, export: {mode: Resource}, %s}}`

// A run passes over the whole objects that the last one has seen. Whatever
// happens in between, it must store what a run without that memory would.
func TestARepeatedRunStoresWhatAFirstOneWould(t *testing.T) {
	k, user, _ := twoTeams(t)
	must := testenv.Checks{T: t}.Must
	store := filepath.Join(user.Dir, "whole.db")
	flags := []string{"collect", "--all", "-n", "a,b", "--digest-key-file", user.Write("key", strings.Repeat("k", 32))}
	collectInto := func(store string) string {
		user.Run(0, append(flags, "--store", store)...)
		return user.Run(0, "sql", "--store", store, "-o", "csv", "SELECT id, target, attributes FROM items ORDER BY 1, 2").Stdout
	}
	var backup []byte
	var err error
	for i, step := range []struct {
		name string
		do   func()
	}{
		{"a first run", func() {}},
		{"no change", func() { backup, err = os.ReadFile(store); must(err) }},
		{"a new image", func() { k.Kubectl(t, "-n", "a", "set", "image", "deployment/web", "app=web:2") }},
		{"a deletion", func() { k.Kubectl(t, "-n", "a", "delete", "deployment", "api") }},
		{"a restored store", func() { must(os.WriteFile(store, backup, 0o600)) }},
		{"a namespace that opts out", func() { k.Kubectl(t, "label", "namespace", "b", "kollect.dev/watch=disabled") }},
		{"one that comes back", func() { k.Kubectl(t, "label", "namespace", "b", "kollect.dev/watch-") }},
		{"a new scrub key", func() { flags = append(flags, "--scrub-keys", "dnsPolicy") }},
		{"rows edited by hand", func() { execute(t, store, `UPDATE row_versions SET attributes = '{}', base = NULL, packed = NULL`) }},
		{"a deleted store", func() { must(os.Remove(store)) }},
		{"damaged tags", func() {
			for name, tags := range user.Files("whole.db.cache") {
				user.Write(filepath.Join("whole.db.cache", name), tags[:len(tags)-11])
			}
		}},
	} {
		step.do()
		got, want := collectInto(store), collectInto(filepath.Join(user.Dir, fmt.Sprint(i, ".db")))
		if difference := cmp.Diff(want, got); difference != "" || !strings.Contains(got, "all.deployment.apps") {
			t.Fatalf("after %s:\n%s", step.name, difference)
		}
	}
	if len(user.Files("whole.db.cache")) != 1 {
		t.Error("the runs kept no tags, so none of them passed over anything")
	}
	says(t, user.Run(0, append(flags, "--store", store, "-o", "ndjson")...).Stdout, `"image":"web:2"`)
	user.Run(0, append(flags, "--store", store, "--output", "out")...)
	says(t, fmt.Sprint(user.Files("out")), "image: web:2")
}

func execute(t *testing.T, store, statement string) {
	must := testenv.Checks{T: t}.Must
	db, err := sqlite.OpenDB(store, false)
	must(err)
	defer db.Close()
	_, err = db.Exec(statement)
	must(err)
}

func TestARunListsAgainIfTheStoreLosesTheRowsThatItPassedOver(t *testing.T) {
	k, user := kubetest.Start(t), testenv.NewUser(t)
	k.Apply(t, kubetest.Deployment("default", "web", "web:1"))
	door := startGateway(t, k.Identity)
	logIn(t, user, context{name: "prod", server: door.address, Identity: k.Identity})
	args := []string{"collect", "--store", "whole.db", "--config", user.Write("whole.yaml", fmt.Sprintf(wholeDeployments, ""))}
	user.Run(0, args...)

	answered, release := door.holdNextList()
	second := user.Start(args...)
	<-answered
	execute(t, filepath.Join(user.Dir, "whole.db"), `DELETE FROM row_versions`)
	release()
	if code := second.Wait(); code != 0 {
		t.Fatalf("exit %d: %s", code, second.Stderr.String())
	}
	says(t, user.Run(0, "sql", "--store", "whole.db", "-o", "csv", "SELECT attributes FROM items").Stdout, "web:1")
}

func TestARepeatedRunGivesTheSameWarnings(t *testing.T) {
	_, user, _ := twoTeams(t)
	for attribute, warning := range map[string]string{
		`{name: typo, path: $.spec.replcas, optional: true}`:                   "no row has a value for typo",
		`{name: fails, path: "cel:object.metadata.name == 'web' ? 1 / 0 : 1"}`: "a/web",
		`{name: fine, path: $.spec.replicas}`:                                  "",
	} {
		config := user.Write("whole.yaml", fmt.Sprintf(wholeDeployments, "attributes: ["+attribute+"]"))
		for range 2 {
			summary := user.Run(0, "collect", "--store", "whole.db", "--config", config, "--scrub-keys", "unused").Stderr
			if !strings.Contains(summary, warning) || strings.Contains(summary, "warning") != (warning != "") {
				t.Errorf("with %s, want the warning %q:\n%s", attribute, warning, summary)
			}
		}
	}
}
