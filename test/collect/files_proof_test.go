package collect_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/kollect/kollect/internal/testenv"
)

func TestAFileThatAFailedCommandLeftRemovesNothing(t *testing.T) {
	for _, test := range []struct{ name, file, content string }{
		{"empty", "api.yaml", ""},
		{"an error line", "api.yaml", "error: You must be logged in to the server (Unauthorized)\n"},
		{"a failed Status", "api.json", `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": 403}`},
		{"a bundle's errors", "deployments-errors.json", `{"a": "deployments.apps is forbidden"}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			user := testenv.NewUser(t)
			user.Write("monday/web.yaml", web)
			user.Write("monday/api.yaml", api)
			user.Write("monday/"+strings.Replace(test.file, "api", "other", 1), test.content)
			says(t, user.Run(0, "collect", "--from", "monday", "--cluster", "c").Stderr, "skipped monday/")

			user.Write("tuesday/web.yaml", web)
			user.Write("tuesday/"+test.file, test.content)
			says(t, user.Run(1, "collect", "--from", "tuesday", "--cluster", "c").Stderr, "error: tuesday/"+test.file)
			stores(t, user, "c:a/api=api:1", "c:a/web=web:1")
		})
	}
}

func TestValuesAndEmptyListsKeepNoRowFromEnding(t *testing.T) {
	user := testenv.NewUser(t)
	user.Pipe(web+api, 0, "collect", "--from", "-", "--cluster", "c")
	user.Write("dump/web.yaml", web)
	user.Write("dump/api.yaml", "apiVersion: v1\nitems: []\nkind: List\n")
	user.Write("dump/values.yaml", "replicas: 2\n")
	summary := user.Run(0, "collect", "--from", "dump", "--cluster", "c").Stderr
	if strings.Contains(summary, "api.yaml") {
		t.Errorf("the empty List drew a note:\n%s", summary)
	}
	stores(t, user, "c:a/web=web:1")
}

func TestObjectsWithoutAKindAreAnError(t *testing.T) {
	user := testenv.NewUser(t)
	user.Write("bundle/web.yaml", web)
	user.Write("bundle/deployments.json", `[{"metadata": {"name": "api", "namespace": "a"}, "spec": {}}]`)
	says(t, user.Run(1, "collect", "--from", "bundle").Stderr, "deployments.json:1", "apiVersion and kind")
}

func TestARunNamesOldVersionsAndTheKindsThatItLeftOut(t *testing.T) {
	user := testenv.NewUser(t)
	output := user.Pipe(`
{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}
{apiVersion: networking.k8s.io/v1beta1, kind: Ingress, metadata: {name: a}, spec: {rules: [{http: {paths: [{backend: {serviceName: web, servicePort: 80}}]}}]}}`,
		0, "collect", "--from", "-", "--cluster", "c")
	says(t, output.Stderr, "left out: Widget (1)", "Ingress default/a is version v1beta1")
	says(t, user.Run(0, "get", "-o", "ndjson").Stdout, `"services":["web"]`)
}

func TestAKustomizationGivesTheRowsOfWhatKubectlBuilds(t *testing.T) {
	user := testenv.NewUser(t)
	user.Write("app/base/web.yaml", web+"      volumes: [{name: settings, configMap: {name: settings}}]\n"+api)
	user.Write("app/base/kustomization.yaml", "resources: [web.yaml]\nconfigMapGenerator: [{name: settings, namespace: a, literals: [mode=on]}]\n")
	user.Write("app/prod/replicas.yaml", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: a}, spec: {replicas: 5}}")
	user.Write("app/prod/kustomization.yaml", `
resources: [../base]
namespace: shop
namePrefix: prod-
labels: [{pairs: {tier: prod}, includeSelectors: true}]
images: [{name: web, newTag: "2.0"}]
patches: [{path: replicas.yaml}]
`)
	kustomize := exec.Command(testenv.Program(t, "kubernetes", "kubectl"), "kustomize", "app/prod")
	kustomize.Dir = user.Dir
	built, err := kustomize.Output()
	if err != nil {
		t.Fatal(err)
	}
	want := user.Pipe(string(built), 0, "collect", "--from", "-", "--all", "-o", "ndjson").Stdout
	says(t, want, `"images":["web:2.0"]`, `"replicas":5`, "prod-settings-")
	for _, path := range []string{"app", "app/prod"} {
		got := user.Run(0, "collect", "--from", path, "--all", "-o", "ndjson").Stdout
		if got != want {
			t.Errorf("%s gives\n%s\nand kubectl's output gives\n%s", path, got, want)
		}
	}
}

func TestTheFirstInterruptEndsTheWaitForInput(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	defer writer.Close()
	cmd := testenv.NewUser(t).Command("collect", "--from", "-")
	cmd.Stdin = reader
	process := testenv.Start(t, cmd)
	// This is more than a pipe holds, so the command is reading once it is written.
	if _, err := writer.WriteString(strings.Repeat("# more to come\n", 100_000)); err != nil {
		t.Fatal(err)
	}
	if code := process.Stop(os.Interrupt); code != 2 || !strings.HasSuffix(process.Stderr.String(), "\nerror: interrupted\n") {
		t.Errorf("exit %d: %s", code, &process.Stderr)
	}
}
