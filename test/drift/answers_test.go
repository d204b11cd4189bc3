package drift_test

import (
	"strings"
	"testing"
	"time"

	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/kubetest"
)

func TestWhatCannotBeReadIsUnknownAndNeverMissing(t *testing.T) {
	t.Parallel()
	cluster := kubetest.Shared(t)
	cluster.Apply(t, kubetest.Namespace("open", "")+kubetest.Namespace("closed", "")+kubetest.Namespace("by-name", "")+kubetest.Deployment("by-name", "web", "web:1"))
	cluster.Grant(t, "team", "open", "list", "deployments.apps")
	cluster.Grant(t, "team", "by-name", "get", "deployments.apps")
	user := testenv.NewUser(t, "KUBECONFIG="+cluster.User(t, "team").Kubeconfig)
	manifests := kubetest.Deployment("open", "web", "web:1") + kubetest.Deployment("closed", "web", "web:1") +
		kubetest.Deployment("by-name", "web", "web:1") + kubetest.Deployment("by-name", "api", "api:1")

	output := user.Pipe(manifests, 1, "drift", "--from", "-", "--extra", "-o", "ndjson")
	reports(t, output,
		"unknown deployment:by-name/*", "missing deployment:by-name/api",
		"unknown deployment:closed/*", "unknown deployment:closed/web",
		"missing deployment:open/web")
	testenv.WantPhrases(t, output.Stdout, "you may not list deployments.apps")
	testenv.WantPhrases(t, output.Stderr, "1 in step, 2 missing, 3 unknown", "Incomplete")
}

func TestNoOutputHoldsACredential(t *testing.T) {
	t.Parallel()
	manifests := func(password, host string) string {
		return strings.NewReplacer("PASSWORD", password, "HOST", host).Replace(`
---
{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: leaks}, stringData: {password: PASSWORD}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: db, namespace: leaks}, data: {db_password: PASSWORD, url: "postgres://app:PASSWORD@HOST/db"}}`)
	}
	cluster := kubetest.Shared(t)
	user := testenv.NewUser(t, "KUBECONFIG="+cluster.Kubeconfig)
	cluster.Kubectl(t, "apply", "-f", user.Write("applied.yaml", kubetest.Namespace("leaks", "")+manifests("MARKER1x9", "one")))

	same := user.Pipe(manifests("MARKER2x9", "one"), 0, "drift", "--from", "-", "--not-compared")
	testenv.WantPhrases(t, same.Stdout, "data.db_password", "data.url")
	testenv.WantPhrases(t, same.Stderr, "the data of 1 Secret; 2 redacted values")
	for _, format := range []string{"table", "markdown", "ndjson", "json", "yaml", "csv"} {
		output := user.Pipe(manifests("MARKER2x9", "two"), 1, "drift", "--from", "-", "-o", format)
		testenv.WantPhrases(t, output.Stdout, "configmap:leaks/db", "@one/db", "@two/db")
		if strings.Contains(output.Stdout+output.Stderr, "MARKER") {
			t.Errorf("%s: %+v", format, output)
		}
	}
}

func TestAKindInTheWrongCaseIsMissingFromTheStoreAndShowsNoValue(t *testing.T) {
	t.Parallel()
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {greeting: aHVudGVyMg==}}"
	user := testenv.NewUser(t)
	user.Pipe(secret, 0, "collect", "--all", "--from", "-", "--cluster", "c")
	reports(t, user.Pipe(secret, 0, "drift", "--from", "-", "--cluster", "c", "-o", "ndjson"))
	misspelt := strings.Replace(secret, "Secret", "secret", 1)
	reports(t, user.Pipe(misspelt, 1, "drift", "--from", "-", "--cluster", "c", "-o", "ndjson"), "missing secret:default/db")
}

func TestChangesByHandAreDriftAndOtherSpellingsAreNot(t *testing.T) {
	t.Parallel()
	cluster := kubetest.Shared(t)
	user := testenv.NewUser(t, "KUBECONFIG="+cluster.Kubeconfig)
	web := kubetest.Deployment("hand", "web", "web:1")
	cluster.Kubectl(t, "apply", "-f", user.Write("web.yaml", kubetest.Namespace("hand", "")+web))
	run := func(exit int, manifests string, flags ...string) testenv.Output {
		return user.Pipe(manifests, exit, append([]string{"drift", "--from", "-", "-o", "ndjson"}, flags...)...)
	}

	cluster.Kubectl(t, "rollout", "restart", "deployment/web", "-n", "hand")
	reports(t, run(0, web))
	reports(t, run(0, strings.Replace(web, "apps/v1", "extensions/v1beta1", 1)))
	reports(t, run(0, strings.Replace(web, "namespace: hand, ", "", 1), "-n", "hand"))
	reports(t, run(0, cluster.Kubectl(t, "get", "deployment/web", "-n", "hand", "-o", "yaml")))
	reports(t, run(0, web+"---\n{apiVersion: v1, kind: Pod, metadata: {name: test, annotations: {helm.sh/hook: test}}}"))
	reports(t, run(1, web+"---\n{apiVersion: none.example/v1, kind: Absent, metadata: {name: a}}"), "missing absent.none.example:default/a")

	cluster.Kubectl(t, "scale", "deployment/web", "-n", "hand", "--replicas=4")
	reports(t, run(1, web), "changed deployment:hand/web spec.replicas: <nil> → 4 kubectl")
	reports(t, run(0, web, "--ignore", "/spec/replicas"))
	reports(t, run(0, web, "--ignore-manager", "kubectl"))

	// The same tool applies another copy of the file.
	cluster.Kubectl(t, "apply", "-f", user.Write("edited.yaml", web+"      hostNetwork: true\n"))
	reports(t, run(1, web, "--ignore", "/spec/replicas"), "changed deployment:hand/web spec.template.spec.hostNetwork: <nil> → true kubectl-client-side-apply")
}

func TestBrokenManifestsMakeNoObjectExtra(t *testing.T) {
	t.Parallel()
	cluster := kubetest.Shared(t)
	cluster.Apply(t, kubetest.Namespace("broken", "")+kubetest.Deployment("broken", "web", "web:1")+kubetest.Deployment("broken", "api", "api:1"))
	user := testenv.NewUser(t, "KUBECONFIG="+cluster.Kubeconfig)
	user.Write("deploy/web.yaml", kubetest.Deployment("broken", "web", "web:1"))
	user.Write("deploy/api.yaml", "a: b: c")
	reports(t, user.Run(1, "drift", "--from", "deploy", "--extra", "-o", "ndjson"), "unknown deployment:broken/api")
	testenv.WantPhrases(t, user.Run(1, "drift", "--from", "deploy").Stderr, "api.yaml:1", "Incomplete")
}

func TestWithoutAnAnswerTheExitCodeIsTwo(t *testing.T) {
	t.Parallel()
	user := testenv.NewUser(t, "KUBECONFIG="+kubetest.Shared(t).Kubeconfig)
	user.Write("web.yaml", kubetest.Deployment("a", "web", "web:1"))
	user.Write("empty.yaml", "")
	for arguments, fix := range map[string]string{
		"--from absent":                           "absent",
		"--from empty.yaml":                       "nothing to compare",
		"--from web.yaml --at 1h":                 "--cluster NAME",
		"--from web.yaml --cluster a --context b": "give only one",
		"--from web.yaml --ignore spec.replicas":  "starts with /",
	} {
		t.Run(arguments, func(t *testing.T) {
			testenv.WantPhrases(t, user.Run(2, append([]string{"drift"}, strings.Fields(arguments)...)...).Stderr, fix)
		})
	}
}

func TestTheStoreSaysSinceWhenAndWhatItDidNotRecord(t *testing.T) {
	t.Parallel()
	cluster := kubetest.Shared(t)
	user := testenv.NewUser(t, "KUBECONFIG="+cluster.Kubeconfig)
	cluster.Kubectl(t, "apply", "-f", "../../internal/drift/testdata/crd.yaml")
	cluster.Kubectl(t, "wait", "--for=condition=Established", "crd/widgets.drift.example")
	web := kubetest.Deployment("past", "web", "web:1")
	widget := "---\n{apiVersion: drift.example/v1, kind: Widget, metadata: {name: a, namespace: past}, spec: {rules: [{host: a}]}}\n"
	cluster.Kubectl(t, "apply", "-f", user.Write("all.yaml", kubetest.Namespace("past", "")+web+widget))
	ask := func(exit int, manifests string) testenv.Output {
		return user.Pipe(manifests, exit, "drift", "--from", "-", "--cluster", "c", "--not-compared", "-o", "ndjson")
	}
	record := func() time.Time {
		user.Run(0, "collect", "--all", "--cluster", "c")
		return time.Now()
	}

	user.Run(0, "collect", "--cluster", "c")
	testenv.WantPhrases(t, ask(2, web).Stderr, "collect --all")

	user.Run(0, "collect", "--all", "--cluster", "c", "-n", "past")
	reports(t, ask(1, kubetest.Namespace("past", "")+web+kubetest.Deployment("other", "web", "web:1")), "unknown deployment:other/web", "unknown namespace:past")

	first := record()
	reports(t, ask(0, web+widget))
	reports(t, ask(1, web+"---\n{apiVersion: v1, kind: Endpoints, metadata: {name: a}}{apiVersion: none.example/v1, kind: Absent, metadata: {name: a}}"),
		"missing absent.none.example:default/a", "unknown endpoints:default/a")
	testenv.WantPhrases(t, ask(1, kubetest.Deployment("past", "web", "web:0")).Stdout, `"orEarlier":true`)

	cluster.Kubectl(t, "set", "image", "deployment/web", "-n", "past", "app=web:2")
	second := record()
	cluster.Kubectl(t, "scale", "deployment/web", "-n", "past", "--replicas=2")
	record()
	fields := findingsIn(t, ask(1, web).Stdout)[0].Fields
	if len(fields) != 2 || fields[0].Since.Before(second) || fields[1].Since.Before(first) || fields[1].Since.After(second) {
		t.Errorf("the image changed between %s and %s, and the replicas later: %+v", first, second, fields)
	}

	cluster.Kubectl(t, "delete", "deployment/web", "-n", "past")
	user.Run(0, "collect", "--cluster", "c")
	reports(t, ask(1, web), "unknown deployment:past/web")
}

func TestClustersThatDifferOnlyInOrderAndSpellingAreTheSame(t *testing.T) {
	t.Parallel()
	user := testenv.NewUser(t)
	for name, containers := range map[string]string{
		"a": "{name: x, resources: {limits: {cpu: 100m}}}, {name: z}",
		"b": "{name: z}, {name: x, resources: {limits: {cpu: 0.1}}}",
		"c": "{name: z}, {name: x, resources: {limits: {cpu: 0.2}}}",
	} {
		user.Pipe("{apiVersion: example.com/v1, kind: App, metadata: {name: a}, spec: {containers: ["+containers+"]}}", 0, "collect", "--from", "-", "--all", "--cluster", name)
	}
	user.Run(0, "diff", "--clusters", "a,b", "--exit-code")
	testenv.WantPhrases(t, user.Run(1, "diff", "--clusters", "b,c", "--exit-code").Stdout, "0.2")
}
