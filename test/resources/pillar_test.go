package resources

import (
	"strings"
	"testing"

	"github.com/kollect/kollect/internal/testenv"
)

const wholePillar = `
ntp: {servers: [a, b]}
kubernetes:
  kubeconfig: /no/such/kubeconfig
resources:
  ssh: {hosts: {}}
  kubernetes:
    kinds: [secret]
    label_selector: "ignored in this mode ("
    resources:
      - {kind: node, name: worker-3}
      - {kind: CronJob, name: backup, namespace: prod}
      - {kind: cluster_role, name: "system:node"}
      - {kind: node, name: worker-3}
`

func TestPillarModeNeedsNoKubeconfig(t *testing.T) {
	user := testenv.NewUser(t)
	pillar := user.Write("pillar.sls", wholePillar)
	expectLines(t, user.Run(0, "resources", "--config", pillar), "cluster_role:system:node", "cron_job:prod/backup", "node:worker-3")
	expectJSON(t, user.Pipe(wholePillar, 0, "resources", "--config", "-", "-o", "json", "node:*"),
		`[{"id": "node:worker-3", "grains": {"kind": "node", "namespace": null, "name": "worker-3"}}]`)
	expectLines(t, user.Run(0, "run", "--config", pillar, "-G", "namespace:prod", "grains.items"),
		"cron_job:prod/backup:", "    kind: cron_job", "    name: backup", "    namespace: prod")
	expectLines(t, user.Run(0, "resources", "--config", pillar, "-P", `name:work\w+-\d$`, "-o", "yaml"),
		"- grains:", "    kind: node", "    name: worker-3", "    namespace: null", "  id: node:worker-3")
	expectLines(t, user.Run(0, "resources", "--config", pillar, "--resources", "pod:a/b"), "pod:a/b")
	expectText(t, user.Run(2, "resources", "--config", pillar, "pod:*").Stderr, `no resource matches "pod:*"`)
}

// No cluster is configured, so each of these is found before any request.
func TestBadInputIsFatalBeforeAnyRequest(t *testing.T) {
	user := testenv.NewUser(t)
	user.Write("bad.sls", "mode: merge\nresources:\n  - {kind: node, name: a}\n  - {kind: pod, name: b}\n")
	user.Write("jinja.yaml", "metadata:\n  labels: {a: '{{ pillar.a }}'}\n")
	for line, want := range map[string]string{
		"resources --config bad.sls":          "bad.sls:4: `resources[1]` is namespaced and requires `namespace`",
		"resources --mode live":               "use one of discover, pillar, merge",
		"resources --drift":                   "drift needs declared entries",
		"resources -G a:b -G c:d":             "give one selector",
		"resources node:a node:b":             "give one selector",
		"resources -C (pod:*":                 "position 1: this `(` is never closed",
		"run node:a":                          "give a selector and a function",
		"run * test.ping --namespace=":        "--namespaces is empty",
		"run * test.ping --label_selector=":   "--label-selector is empty",
		"run node:a node.drian":               "did you mean `node.drain`?",
		"run node:a node.cordon --replicas 2": "unknown argument `replicas`",
		"run node:a state.apply jinja.yaml":   "jinja.yaml:2: a template has only",
		"run pod:a/b cmd.run --dry-run -- ls": "a command has no dry run",
	} {
		output := user.Run(2, strings.Fields(line)...)
		expectText(t, output.Stderr, want)
		expectLines(t, output)
	}
}

func TestUnreachableClusterIsOneError(t *testing.T) {
	user := testenv.NewUser(t)
	user.Write(".kube/config", `{current-context: a, contexts: [{name: a, context: {cluster: a}}],
  clusters: [{name: a, cluster: {server: "https://`+testenv.FreeAddress(t)+`"}}]}`)
	output := user.Run(2, "resources")
	expect(t, strings.Count(output.Stderr, "cannot reach"), 1)

	output = user.Run(1, "resources", "--mode", "merge", "--resources", "node:a")
	expectLines(t, output, "node:a")
	expect(t, strings.Count(output.Stderr, "cannot reach"), 1)
}

func TestFlagsOverrideThePillarsChoiceOfCluster(t *testing.T) {
	w, user := admin(t)
	// Neither of this file's clusters is there.
	first, second := testenv.FreeAddress(t), testenv.FreeAddress(t)
	user.Write("down", `{current-context: a, contexts: [{name: a, context: {cluster: a}}, {name: b, context: {cluster: b}}],
  clusters: [{name: a, cluster: {server: "https://`+first+`"}}, {name: b, cluster: {server: "https://`+second+`"}}]}`)
	const plain, withContext = "kubernetes: {kubeconfig: ~/down}", "kubernetes: {kubeconfig: ~/down, context: b}"
	list := []string{"resources", "--config", "-", "namespace:default"}

	expectText(t, user.Pipe(plain, 2, list...).Stderr, first)
	expectText(t, user.Pipe(withContext, 2, list...).Stderr, second)
	expectText(t, user.Pipe(withContext, 2, append(list, "--context", "a")...).Stderr, first)
	expectLines(t, user.Pipe(plain, 0, append(list, "--kubeconfig", w.Kubeconfig)...), "namespace:default")
}
