package resources

import (
	"strings"
	"testing"

	"github.com/kollect/kollect/internal/testenv/nodetest"
)

func TestChangingSeveralNeedsAYes(t *testing.T) {
	w, user := admin(t)
	w.Apply(t, node("ask-1")+node("ask-2"))
	cordoned := func() string { return w.field(t, "{.items[*].spec.unschedulable}", "node", "ask-1", "ask-2") }

	for _, answer := range []string{"", "n\n"} {
		expectText(t, user.Pipe(answer, 2, "run", "node:ask-*", "node.cordon").Stderr, "node:ask-1\n", "node:ask-2\n", "nothing was changed")
	}
	expectText(t, user.Run(0, "run", "node:ask-*", "node.cordon", "--dry-run").Stderr, "dry run")
	user.Run(0, "run", "node:ask-*", "node.cordon", "test=True")
	expectText(t, user.Run(2, "run", "-L", "node:ask-1,namespace:default", "node.cordon", "--yes").Stderr, "works on node, not on namespace:default")
	expectText(t, user.Run(2, "run", "node:ask-9*", "node.cordon", "--yes").Stderr, "no resource matches")
	expect(t, cordoned(), "")

	expectLines(t, user.Pipe("y\n", 0, "run", "node:ask-*", "node.cordon"), "node:ask-1:", "    cordoned", "node:ask-2:", "    cordoned")
	expect(t, cordoned(), "true true")
	user.Run(0, "run", "node:ask-1", "node.uncordon")
	expectJSON(t, user.Run(1, "run", "--resources", "node:ask-0,node:ask-1,node:ask-2", "*", "node.uncordon", "--yes", "-o", "json"), `[
		{"id": "node:ask-0", "ok": false, "result": null, "error": "nodes \"ask-0\" not found"},
		{"id": "node:ask-1", "ok": true, "result": {"changed": false, "comment": "already uncordoned"}},
		{"id": "node:ask-2", "ok": true, "result": {"changed": true, "comment": "uncordoned"}}]`)
	expect(t, cordoned(), "")
}

func TestTaintsAndAnnotations(t *testing.T) {
	w, user := admin(t)
	w.Apply(t, node("marked"))
	const taints, note = `{range .spec.taints[*]}{.key}={.value}:{.effect} {end}`, `{.metadata.annotations.note}`
	const notReady = "node.kubernetes.io/not-ready=:NoSchedule " // the API server's own
	for _, step := range []struct{ line, says, path, want string }{
		{"node.taint key=gpu effect=NoSchedule value=a", "tainted with gpu=a:NoSchedule", taints, notReady + "gpu=a:NoSchedule "},
		{"node.taint gpu NoSchedule a", "already tainted", taints, notReady + "gpu=a:NoSchedule "},
		{"node.taint --key gpu --effect NoSchedule --value b", "tainted", taints, notReady + "gpu=b:NoSchedule "},
		{"node.taint gpu noexecute", "tainted", taints, notReady + "gpu=b:NoSchedule gpu=:NoExecute "},
		{"node.untaint gpu NoSchedule", "removed", taints, notReady + "gpu=:NoExecute "},
		{"node.untaint gpu", "removed", taints, notReady},
		{"node.untaint gpu", "has no taint", taints, notReady},
		{"node.add_annotation key=note value=a=b", "set annotation", note, "a=b"},
		{"node.add_annotation api-token abc", "set annotation", note, "a=b"},
		{"node.annotations", "[redacted]", note, "a=b"},
		{"node.remove_annotation note", "removed", note, ""},
	} {
		expectText(t, user.Run(0, append([]string{"run", "node:marked"}, strings.Fields(step.line)...)...).Stdout, step.says)
		expect(t, w.field(t, step.path, "node", "marked"), step.want)
	}
}

func budget(namespace, name, app, spec string) string {
	return object("policy/v1", "PodDisruptionBudget", "namespace: "+namespace+", name: "+name, "spec: {selector: {matchLabels: {app: "+app+"}}, "+spec+"}")
}

func (w *world) podNames(t *testing.T, namespace, app string) string {
	t.Helper()
	return w.field(t, "{.items[*].metadata.name}", "pod", "-n", namespace, "-l", "app="+app)
}

func TestDrainEvictsAndStopsAtABudget(t *testing.T) {
	t.Parallel()
	w, user := admin(t, "drain")
	w.Apply(t, node("worker-3")+workload("Deployment", "drain", "free", "worker-3", "")+workload("Deployment", "drain", "held", "worker-3", "")+
		budget("drain", "keep-one", "held", "minAvailable: 1"))
	nodetest.MarkReady(t, w.Client, "drain", 2)
	w.awaitField(t, "1", "{.status.currentHealthy}", "pdb", "-n", "drain", "keep-one")
	free, held := w.podNames(t, "drain", "free"), w.podNames(t, "drain", "held")
	blocked := "pod:drain/" + held + " is held by pod_disruption_budget:drain/keep-one"

	expectText(t, user.Run(1, "run", "node:worker-3", "node.drain", "--dry-run").Stdout, blocked)
	expect(t, w.field(t, "{.spec.unschedulable}", "node", "worker-3")+w.podNames(t, "drain", "free"), free)

	expectText(t, user.Run(1, "run", "node:worker-3", "kuberesource_node.drain").Stdout, "- pod:drain/"+free, blocked, "leaves no room", "stays cordoned")
	expect(t, w.field(t, "{.spec.unschedulable}", "node", "worker-3"), "true")
	expect(t, w.podNames(t, "drain", "held"), held)
	if strings.Contains(w.podNames(t, "drain", "free"), free) {
		t.Errorf("%s was not evicted", free)
	}

	expectText(t, user.Run(0, "run", "node:worker-3", "node.drain", "disable_eviction=True").Stdout, "- pod:drain/"+held)
}

func TestDrainWaitsForABudgetThatCanRecover(t *testing.T) {
	t.Parallel()
	w, user := admin(t, "recover")
	labelled := func(name, node string) string {
		return object("v1", "Pod", "namespace: recover, labels: {app: db}, name: "+name, "spec: "+podSpec(node))
	}
	w.Apply(t, node("worker-4")+labelled("old", "worker-4"))
	nodetest.MarkReady(t, w.Client, "recover", 1)
	w.Apply(t, labelled("starting", "")+budget("recover", "quorum", "db", "minAvailable: 1"))
	w.awaitField(t, "1 2", "{.status.currentHealthy} {.status.expectedPods}", "pdb", "-n", "recover", "quorum")

	expectText(t, user.Run(1, "run", "node:worker-4", "node.drain").Stdout, "no controller", "recover/old")
	expectText(t, user.Run(1, "run", "node:worker-4", "node.drain", "--force", "timeout=1").Stdout, "held by pod_disruption_budget:recover/quorum")

	// Only --batch lets the second node start while the first is held.
	w.Apply(t, node("worker-4b"))
	drain := user.Start("run", "node:worker-4*", "node.drain", "force=true", "--batch", "2", "--yes", "-o", "json")
	awaitText(t, &drain.Stderr, "waiting: pod:recover/old is held by")
	w.awaitField(t, "true", "{.spec.unschedulable}", "node", "worker-4b")
	nodetest.MarkReady(t, w.Client, "recover", 2)
	expect(t, drain.Wait(), 0)
	expectText(t, drain.Stdout.String(), `"pod:recover/old"`)
	expect(t, w.podNames(t, "recover", "db"), "starting")
}

func TestDrainLeavesDaemonSetsAndLocalData(t *testing.T) {
	t.Parallel()
	w, user := admin(t, "daemon")
	w.Apply(t, node("worker-5"))
	w.Kubectl(t, "taint", "node", "worker-5", "node.kubernetes.io/not-ready-")
	w.Apply(t, workload("DaemonSet", "daemon", "agent", "worker-5", "")+
		// With no kubelet, this pod goes only if the drain cuts its grace period to nothing.
		strings.Replace(pod("daemon", "scratch", "worker-5"), "Seconds: 0,", "Seconds: 3600, volumes: [{name: tmp, emptyDir: {}}],", 1))
	nodetest.MarkReady(t, w.Client, "daemon", 2)
	agent := w.podNames(t, "daemon", "agent")

	expectText(t, user.Run(1, "run", "node:worker-5", "node.drain", "--force", "ignore_daemonsets=False").Stdout, "daemon/"+agent, "local storage")
	expectText(t, user.Run(0, "run", "node:worker-5", "node.drain", "--force", "--delete-emptydir-data", "grace_period_seconds=0").Stdout, "- pod:daemon/scratch")
	expect(t, w.field(t, "{.items[*].metadata.name}", "pod", "-n", "daemon"), agent)
}
