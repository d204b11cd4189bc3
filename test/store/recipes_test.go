package store_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/kollect/kollect/internal/testenv"
)

func certificate(name string, days int) string {
	return fmt.Sprintf("---\napiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {namespace: shop, name: %s}\nspec: {dnsNames: [shop.example.com]}\nstatus: {notAfter: %q}\n",
		name, time.Now().AddDate(0, 0, days).UTC().Format(time.RFC3339))
}

func release(name, version string) string {
	return fmt.Sprintf("---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {namespace: infra, name: %s}\nspec: {}\nstatus: {history: [{chartName: %[1]s, chartVersion: %[2]s}]}\n", name, version)
}

func TestEveryRecipeGivesItsAnswer(t *testing.T) {
	a := newAnalyst(t)
	collect := func(cluster, manifests string) {
		a.Pipe(manifests, 0, collecting("--profile", "deployments,certificates,flux-helmreleases", "--from", "-", "--cluster", cluster)...)
	}
	storefront := func(tag string) string { return deployment("shop", "storefront", "example.com/storefront:"+tag) }
	rest := deployment("shop", "proxy", "nginx:1.27") + certificate("soon", 10) + certificate("later", 60) + release("redis", "1.0.0") + release("kafka", "3.0.0")
	collect("edge", deployment("gate", "router", "docker.io/library/nginx:1.25"))
	collect("prod", storefront("3.12.0")+rest)
	a.backdate(24 * time.Hour)
	collect("prod", storefront("3.13.0")+rest)
	a.backdate(time.Since(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)))
	collect("prod", storefront("3.14.0")+rest)
	collect("staging", release("redis", "2.0.0")+release("kafka", "3.0.0"))

	want := []struct {
		exit    int
		phrases []string
	}{
		{0, []string{"edge     deployment:gate/router  app        1.25", "prod     deployment:shop/proxy   app        1.27", "NOT storefront"}},
		{0, []string{"shop/soon", "NOT later"}},
		{0, []string{"infra      redis  redis  2.0.0    1.0.0", "NOT kafka"}},
		{0, []string{"storefront:3.12.0", "nginx:1.27", "NOT router"}},
		{0, []string{"| `example.com/storefront:3.12.0` | `example.com/storefront:3.13.0` |", "NOT proxy"}},
		{0, []string{"prod     deployment:shop/storefront", "NOT proxy"}},
		{1, []string{"edge     _cli/default  silent", "prod     _cli/default  complete"}},
		{0, []string{"edge\n", "NOT prod"}},
	}
	recipes := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(read(t, testenv.Root(), "docs", "recipes.md"), -1)
	if len(recipes) != len(want) {
		t.Fatalf("the page has %d commands, and this test knows %d", len(recipes), len(want))
	}
	for name, program := range map[string]string{"kollect": testenv.Binary(t), "jq": testenv.Program(t, "jq", "jq")} {
		if err := os.Symlink(program, filepath.Join(a.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	for _, store := range a.stores() {
		for i, recipe := range recipes {
			shell := exec.Command("sh", "-c", `PATH="$HOME:$PATH"; `+recipe[1])
			shell.Dir, shell.Env = a.Dir, append(a.Env, "KOLLECT_STORE="+store)
			process := testenv.Start(t, shell)
			if exit := process.Wait(); exit != want[i].exit {
				t.Errorf("%sexited %d: %s", recipe[1], exit, &process.Stderr)
			}
			testenv.WantPhrases(t, process.Stdout.String(), want[i].phrases...)
		}
	}
}
