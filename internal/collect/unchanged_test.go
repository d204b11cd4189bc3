package collect

import (
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kollect/kollect/internal/collect/seen"
	"github.com/kollect/kollect/internal/config/compiled"
	"github.com/kollect/kollect/internal/extract"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/source/cluster"
	"github.com/kollect/kollect/internal/testenv/kubetest"
)

func wholeObjects(kind schema.GroupVersionKind, scrubKeys ...string) *compiled.Target {
	target := targetOf("whole", kind, "unchanged")
	target.Profile.Program = must(extract.Compile(extract.Spec{
		Kind: kind.GroupKind(), ScrubKeys: scrubKeys, Resource: &extract.ResourceExport{As: "resource", Include: "All", PruneDefaults: true},
	}))
	return target
}

func TestOnlyUnchangedObjectsArePassedOver(t *testing.T) {
	k := kubetest.Start(t)
	k.InstallCRD(t, "example.com", "Widget", "widgets")
	k.Apply(t, kubetest.Namespace("unchanged", ""))
	client := must(cluster.New(k.REST))

	// The first is read as protobuf, and the second as JSON.
	for _, kind := range []schema.GroupVersionKind{configMaps, {Group: "example.com", Version: "v1", Kind: "Widget"}} {
		put := func(name, value string) {
			k.Apply(t, "{apiVersion: "+kind.GroupVersion().String()+", kind: "+kind.Kind+", metadata: {namespace: unchanged, name: "+name+"}, data: {v: "+value+"}}")
		}
		path := filepath.Join(t.TempDir(), "tags")
		var stored []*inventory.Row
		passesOver := func(what, key string, target *compiled.Target, want ...string) {
			t.Helper()
			cache := must(seen.Open(path, []byte(key)))
			cache.Offer(stored)
			collector := New(client, Options{Seen: cache})
			collector.SetTarget(target)
			table := collector.SetInventory(inventoryOf(target))
			must(0, collector.Once(t.Context()))
			must(0, cache.Save())

			var reused []string
			rows := table.Snapshot().Rows
			for _, row := range rows {
				if slices.Contains(stored, row) {
					reused = append(reused, row.Name)
				}
			}
			if len(rows) != 2 || !slices.Equal(reused, want) {
				t.Errorf("%s, %s: of %d rows it passed over %v, want %v", kind.Kind, what, len(rows), reused, want)
			}
			stored = rows
		}

		put("a", "one")
		put("b", "one")
		passesOver("at first", "key", wholeObjects(kind))
		passesOver("with no change", "key", wholeObjects(kind), "a", "b")
		older := stored
		put("b", "two")
		passesOver("after a change", "key", wholeObjects(kind), "a")
		passesOver("once more", "key", wholeObjects(kind), "a", "b")
		stored = older
		passesOver("with an older store", "key", wholeObjects(kind), "a")
		passesOver("under another key", "other", wholeObjects(kind))
		passesOver("with an edited profile", "other", wholeObjects(kind, "unused"))

		withPolicy := wholeObjects(kind, "unused")
		withPolicy.Rules = []compiled.Rule{{Policy: policy("object.data.v != ''")}}
		passesOver("under a policy", "other", withPolicy)
	}
}
