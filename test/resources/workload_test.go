package resources

import (
	"testing"
)

func TestScaleRestartAndRollBack(t *testing.T) {
	t.Parallel()
	w, user := admin(t, "roll")
	w.Apply(t, workload("Deployment", "roll", "api", "", "replicas: 0")+workload("StatefulSet", "roll", "db", "", "replicas: 0")+
		workload("DaemonSet", "roll", "agent", "nowhere", ""))
	all := []string{"-n", "roll", "daemonset,deployment,statefulset"}
	const rolling = "daemonset:roll/* or deployment:roll/* or statefulset:roll/*"
	const restarted, observed = `{.items[*].spec.template.metadata.annotations}`, "{.items[*].status.observedGeneration}"

	w.awaitField(t, "1 1 1", observed, all...)
	expectText(t, user.Run(1, "run", "deployment:roll/api", "workload.rollback").Stdout, "no rollout history")
	user.Run(0, "run", "-C", rolling, "workload.restart", "--dry-run")
	expect(t, w.field(t, restarted, all...), "")
	user.Run(0, "run", "-C", rolling, "workload.restart", "--yes")
	w.awaitField(t, "2 2 2", observed, all...)
	afterRestart := w.field(t, restarted, all...)
	expectText(t, afterRestart, "restartedAt")

	expectText(t, user.Run(1, "run", "deployment:roll/api", "workload.rollback", "to_revision=9").Stdout, "revision 9")
	user.Run(0, "run", "-C", rolling, "workload.rollback", "--dry-run")
	expect(t, w.field(t, restarted, all...), afterRestart)
	user.Run(0, "run", "-C", rolling, "workload.rollback", "--yes")
	expect(t, w.field(t, restarted, all...), "")

	const scaled = "deployment:roll/api,statefulset:roll/db"
	user.Run(0, "run", "-L", scaled, "workload.scale", "replicas=5", "--dry-run")
	expectLines(t, user.Run(0, "run", "-L", scaled, "workload.scale", "--replicas", "2", "--yes"),
		"deployment:roll/api:", "    scaled from 0 to 2", "statefulset:roll/db:", "    scaled from 0 to 2")
	expect(t, w.field(t, "{.items[*].spec.replicas}", all...), "2 2")
}

func TestApplyPatchesEachSelectedDeployment(t *testing.T) {
	t.Parallel()
	w, user := admin(t, "apply")
	for _, name := range []string{"cart", `"123"`, "other"} {
		w.Apply(t, workload("Deployment", "apply", name, "", "replicas: 0"))
	}
	template := user.Write("owner.yaml", `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ resource.name }}
  namespace: {{ resource.namespace }}
  labels:
    owner: {{ resource.kind }}-{{resource.name}}
`)
	owners := func() string { return w.field(t, "{.items[*].metadata.labels.owner}", "deployment", "-n", "apply") }
	run := []string{"run", "-C", "deployment:apply/* and not */other", "state.apply", template}

	expectText(t, user.Run(0, append(run, "--dry-run")...).Stdout, "deployment:apply/cart configured")
	expect(t, owners(), "")
	user.Run(0, append(run, "--yes")...)
	expect(t, owners(), "deployment-123 deployment-cart")
	expect(t, w.field(t, "{.spec.template.spec.containers[*].name}", "deployment", "-n", "apply", "cart"), "main side")
	expectText(t, user.Run(0, append(run, "--yes")...).Stdout, "deployment:apply/cart unchanged")

	user.Write("history.yaml", "metadata: {labels: {app: new}}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ resource.name }}-notes'}}")
	run = []string{"run", "deployment:apply/other", "state.apply", "history.yaml"}
	expectText(t, user.Run(1, run...).Stdout, "history.yaml:1", "conflict", "force_conflicts")
	expectLines(t, user.Run(0, append(run, "force_conflicts=true")...),
		"deployment:apply/other:", "    deployment:apply/other configured", "    configmap:apply/other-notes created")

	// A second template would take the first one's label away, but for a manager of its own.
	user.Run(0, "run", "deployment:apply/cart", "state.apply", user.Write("tier.yaml", "metadata: {labels: {tier: web}}"), "field_manager=tiers")
	expect(t, w.field(t, "{.metadata.labels.owner} {.metadata.labels.tier}", "deployment", "-n", "apply", "cart"), "deployment-cart web")

	expectText(t, user.Run(1, "run", "deployment:apply/other", "state.apply", user.Write("typo.yaml", "spec: {replicass: 1}")).Stdout, "replicass")
}
