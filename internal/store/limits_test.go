package store_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/store"
)

func TestAnAttributeMustBeRecordedInEveryNamespaceThatIsRead(t *testing.T) {
	rich, poor := deployments, custom
	rich.Definitions, poor.Definitions = map[string]string{"privileges": "1"}, map[string]string{"replicas": "1"}
	onlyIn := func(evidence inventory.Evidence, target inventory.TargetInfo, namespace string) inventory.Evidence {
		evidence = with(evidence, target, inventory.OtherNamespaces, inventory.Entry{State: inventory.Complete, Reason: inventory.ReasonNotSelected})
		return with(evidence, target, namespace, inventory.Entry{State: inventory.Complete})
	}
	both := reads(rich, poor)
	for _, test := range []struct {
		name       string
		evidence   inventory.Evidence
		namespaces []string
		lacks      bool
	}{
		{"only the poor target reads", reads(poor), nil, true},
		{"both read all", both, nil, false},
		{"the poor target reads a part", onlyIn(both, poor, "shop"), nil, false},
		{"both read one namespace", onlyIn(onlyIn(both, rich, "shop"), poor, "shop"), nil, false},
		{"each reads its own namespace", onlyIn(onlyIn(both, rich, "shop"), poor, "bank"), nil, true},
		{"the rich target reads a part", onlyIn(both, rich, "shop"), nil, true},
		{"the question keeps to that part", onlyIn(both, rich, "shop"), []string{"shop"}, false},
		{"the question goes beyond that part", onlyIn(both, rich, "shop"), []string{"shop", "bank"}, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newSQLite(t)
			f.run("prod", hour(1), test.evidence)
			report, err := f.open().Report(f.Context(), store.ReportQuery{Name: "privileged", Scope: store.Scope{Namespaces: test.namespaces}})
			f.must(err)
			if lacks := lacksAttribute(report.Trust); lacks != test.lacks {
				t.Errorf("the attribute is said to be lacking: %t", lacks)
			}
		})
	}
	t.Run("the poor target has taken over", func(t *testing.T) {
		f := newSQLite(t)
		f.run("prod", hour(1), reads(rich))
		f.run("prod", hour(2), reads(poor))
		report, err := f.open().Report(f.Context(), store.ReportQuery{Name: "privileged"})
		f.must(err)
		if !lacksAttribute(report.Trust) {
			t.Error("a target that is no longer read vouches for the attribute")
		}
	})
}

func lacksAttribute(trust *store.Trust) bool {
	return slices.ContainsFunc(trust.Gaps, func(gap store.GapRecord) bool { return gap.Cause == store.AttributeNotRecorded })
}

// A start that is given as an age is later each time that it is read.
func TestLaterPagesKeepTheStartOfTheFirst(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		for i, name := range []string{"a", "b", "c"} {
			f.collect("prod", hour(float64(i+1)), f.rowOf("deployment:shop/"+name, runs(name)))
		}
		s := f.open()
		for _, test := range []struct {
			name, want string
			read       func(since time.Time, page store.Page) (item, next string)
		}{
			{"images", "a b c", func(since time.Time, page store.Page) (string, string) {
				found, err := s.ImagePage(f.Context(), store.ImageQuery{Since: since}, page)
				f.must(err)
				if len(found.Items) == 0 {
					return "", found.Next
				}
				return found.Items[0].Image, found.Next
			}},
			{"changes", "a a b b c", func(since time.Time, page store.Page) (string, string) {
				found, err := s.ChangePage(f.Context(), store.ChangeQuery{Since: since}, page)
				f.must(err)
				f.want(found.Since.UTC().String(), hour(0).UTC().String())
				return found.Items[0].Version().Name, found.Next
			}},
		} {
			item, next := test.read(hour(0), store.Page{Limit: 1})
			items := []string{item}
			for next != "" {
				item, next = test.read(hour(2.5), store.Page{Limit: 1, Cursor: next})
				items = append(items, item)
			}
			f.want(test.name+": "+strings.Join(items, " "), test.name+": "+test.want)
		}
	})
}

// judgeLabels says of each current row whether one filter passes it.
func (f *fixture) judgeLabels(selector string) string {
	filter, err := store.NewLabelFilter(selector)
	f.must(err)
	s := f.open()
	return f.get(s, f.asOf(s, present), nil, func(v *store.Version) string {
		passes, err := filter.Passes(f.Context(), s, v)
		f.must(err)
		return fmt.Sprint(v.Name, " ", passes)
	})
}

func TestAPodHasItsOwnersLabelsWithOrWithoutHistory(t *testing.T) {
	for _, history := range []bool{true, false} {
		t.Run(fmt.Sprint("history ", history), func(t *testing.T) {
			f := newPostgres(t)
			f.history = history
			const owner = "replicaset:shop/web"
			f.collect("prod", hour(1), f.rowOf(owner, `"podLabels":{"app":"web"}`), f.rowOf("pod:shop/web-1", ownedBy(owner)))
			f.want(f.judgeLabels("app=web"), "web false", "web-1 true")
		})
	}
}

func TestAPodHasTheLabelsThatItsOwnerGaveInItsOwnTime(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		const owner = "statefulset:shop/db"
		first := f.rowOf("pod:shop/db-0", ownedBy(owner))
		f.collect("prod", hour(1), f.rowOf(owner, `"podLabels":{"release":"old"}`), first)
		edited := f.rowOf(owner, `"podLabels":{"release":"new"}`)
		f.collect("prod", hour(2), edited, first)
		f.collect("prod", hour(3), edited, first, f.rowOf("pod:shop/db-1", ownedBy(owner)))
		f.want(f.judgeLabels("release=new"), "db false", "db-0 false", "db-1 true")
	})
}
