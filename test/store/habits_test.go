package store_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/kollect/kollect/internal/testenv"
)

// newReader has collected one Deployment into the default store.
func newReader(t *testing.T, env ...string) *testenv.User {
	user := testenv.NewUser(t, env...)
	user.Pipe(deployment("shop", "web", "web:1"), 0, "collect", "--from", "-", "--cluster", "prod")
	return user
}

func TestTheStoreIsFoundByFlagThenVariableThenDataDirectory(t *testing.T) {
	data := t.TempDir()
	user := newReader(t, "XDG_DATA_HOME="+data)
	testenv.WantPhrases(t, user.Run(0, "get").Stdout, "web:1")
	user.Env = append(user.Env, "KOLLECT_STORE=other.db")
	testenv.WantPhrases(t, user.Run(2, "get").Stderr, "no store at other.db")
	testenv.WantPhrases(t, user.Run(0, "get", "--store", filepath.Join(data, "kollect", "inventory.db")).Stdout, "web:1")
}

func TestTheShellIsOfferedWhatFits(t *testing.T) {
	user := newReader(t)
	user.Write(".kube/config", "contexts: [{name: edge, context: {cluster: a}}]")
	testenv.WantPhrases(t, user.Run(0, "completion", "bash").Stdout, "__complete")
	for line, want := range map[string]string{
		"get --cluster":     "prod\n",
		"diff -o":           "markdown\n",
		"run --context":     "edge\n",
		"run":               "node:\n",
		"run node:a":        "node.drain\t",
		"collect --profile": "deployments\n",
	} {
		testenv.WantPhrases(t, user.Run(0, strings.Split("__complete "+line+" ", " ")...).Stdout, want)
	}
}

func TestAsAPluginItsHelpSaysKubectl(t *testing.T) {
	user := testenv.NewUser(t)
	cmd := user.Command("get", "--help")
	cmd.Args[0] = filepath.Join(user.Dir, "kubectl-kollect")
	help, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	testenv.WantPhrases(t, string(help), "kubectl kollect get [SELECTOR]", "Examples:")
}

func TestAPeriodTellsARetiredClustersRowsFromTheOthers(t *testing.T) {
	user := newReader(t)
	user.Pipe(deployment("shop", "web", "web:2"), 0, "collect", "--from", "-", "--cluster", "old")
	user.Run(0, "store", "forget", "--cluster", "old")
	testenv.WantPhrases(t, user.Run(0, "images", "web", "--since", "1h").Stdout, "CLUSTER", "old ", "prod ")
	testenv.WantPhrases(t, user.Run(0, "changes").Stdout, "+ prod deployment:shop/web", "+ old deployment:shop/web")
}

func TestAnUnsetShellVariableChoosesNoDefault(t *testing.T) {
	user := newReader(t)
	for line, want := range map[string]string{
		"store forget --cluster prod --store=": "--store is empty",
		"store prune --before 1s --store=":     "--store is empty",
		"store retention 2h --table=":          "--table is empty",
		"store scrub --store=":                 "--store is empty",
		"get --store=":                         "--store is empty",
		"coverage --namespace=":                "--namespace is empty",
		"run node:a node.drain --context=":     "--context is empty",
		"dependencies apply --context=":        "--context is empty",
	} {
		testenv.WantPhrases(t, user.Run(2, strings.Fields(line)...).Stderr, want)
	}
	testenv.WantPhrases(t, user.Run(0, "get").Stdout, "web:1")
}

func TestMinutesThatMayMeanMonthsDropNoHistory(t *testing.T) {
	user := newReader(t)
	testenv.WantPhrases(t, user.Run(2, "store", "prune", "--before", "6m").Stderr, "m is minutes")
	testenv.WantPhrases(t, user.Run(2, "store", "retention", "6m").Stderr, "m is minutes")
	user.Run(0, "store", "prune", "--before", "360s")
}

func TestAPipedNameSelectsOnlyItsOwnObject(t *testing.T) {
	const id = "role:shop/x,node:worker"
	user := testenv.NewUser(t)
	user.Pipe(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {namespace: shop, name: "x,node:worker"}}
---
{apiVersion: v1, kind: Node, metadata: {name: worker}}
`, 0, "collect", "--from", "-", "--cluster", "prod")
	for _, input := range []string{user.Run(0, "get", "roles", "-o", "name").Stdout, id} {
		if got := user.Pipe(input, 0, "get", "-", "-o", "name").Stdout; got != id+"\n" {
			t.Errorf("%q selected %q", input, got)
		}
	}
}
