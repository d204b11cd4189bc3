package inventory

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	web = TargetID{"team", "web"}
	old = TargetID{"team", "old"}
)

func entry(target TargetID, namespace string, state State) Entry {
	return Entry{Partition: Partition{target, namespace}, State: state}
}

func row(target TargetID, namespace, uid, attributes string) *Row {
	return Seal(Row{Target: target, Namespace: namespace, Name: "n-" + uid, Version: "v1", Kind: "Pod", UID: uid, Attributes: Plain([]byte(attributes))})
}

func TestARowLeavesOnlyOnProof(t *testing.T) {
	covering := func(entries ...Entry) Evidence {
		return Evidence{Coverage: Coverage(entries).Sort(), Targets: []TargetID{web}}
	}
	for name, test := range map[string]struct {
		target   TargetID
		evidence Evidence
		deleted  bool
		leaves   bool
	}{
		"a start":                             {web, Evidence{}, false, false},
		"a complete list":                     {web, covering(entry(web, "a", Complete)), false, true},
		"a complete list of the rest":         {web, covering(entry(web, "*", Complete)), false, true},
		"denied beside a complete rest":       {web, covering(entry(web, "*", Complete), entry(web, "a", Denied)), false, false},
		"complete beside a denied rest":       {web, covering(entry(web, "*", Denied), entry(web, "a", Complete)), false, true},
		"unavailable":                         {web, covering(entry(web, "*", Unavailable)), false, false},
		"not scanned":                         {web, covering(entry(web, "*", NotScanned)), false, false},
		"another namespace's list":            {web, covering(entry(web, "b", Complete)), false, false},
		"another target's list":               {old, covering(entry(web, "*", Complete)), false, false},
		"a deletion seen before a denial":     {web, covering(entry(web, "*", Denied)), true, true},
		"a target that may yet come":          {old, Evidence{UnknownTargets: AwaitUnknownTargets}, false, false},
		"a target that was removed":           {old, Evidence{UnknownTargets: EndUnknownTargets}, false, true},
		"a removed target, within the run":    {old, Evidence{UnknownTargets: EndUnknownTargets, Within: []string{"a"}}, false, true},
		"a removed target, outside the run":   {old, Evidence{UnknownTargets: EndUnknownTargets, Within: []string{"b"}}, false, false},
		"a configured target with no entries": {web, Evidence{UnknownTargets: EndUnknownTargets, Targets: []TargetID{web}}, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			held := row(test.target, "a", "1", "{}")
			observed := Observation{Key: held.Key()}
			if test.deleted {
				observed.Cause = Deleted
			}
			changes := Plan(NewRowMap(held), []Observation{observed}, test.evidence)
			if leaves := len(changes) == 1 && changes[0].After == nil; leaves != test.leaves {
				t.Errorf("the row leaves = %v", leaves)
			}
		})
	}
}

func TestOnlyRowsThatDifferAreWrittenAndInOrder(t *testing.T) {
	same, before, after, added := row(web, "a", "1", "{}"), row(web, "b", "2", `{"x":1}`), row(web, "b", "2", `{"x":2}`), row(web, "a", "3", "{}")
	var observed []Observation
	for _, now := range []*Row{after, same, added} {
		observed = append(observed, Observation{Key: now.Key(), Row: now})
	}
	got := Plan(NewRowMap(row(web, "a", "1", "{}"), before), observed, Evidence{})
	if diff := cmp.Diff([]Change{{After: added}, {Before: before, After: after}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestCoverageIsCarriedOverWhereARunDidNotLook(t *testing.T) {
	held := Coverage{entry(old, "*", Complete), entry(web, "*", Complete), entry(web, "b", Denied)}
	now := Coverage{entry(web, "a", Complete)}
	all := Coverage{entry(web, "*", Complete)}
	lingering := Entry{Partition: Partition{old, "*"}, State: NotScanned, Reason: ReasonTargetRemoved}
	absent := Entry{Partition: Partition{old, "*"}, State: NotScanned, Reason: ReasonKindNotFound}
	for name, test := range map[string]struct {
		evidence       Evidence
		holdsRows      bool
		wantAll, fresh Coverage
	}{
		"one namespace":          {Evidence{Coverage: now, Within: []string{"a"}}, true, Coverage{held[0], held[1], now[0], held[2]}, now},
		"all namespaces":         {Evidence{Coverage: all}, true, Coverage{held[0], all[0]}, all},
		"a target that may come": {Evidence{Coverage: all, UnknownTargets: AwaitUnknownTargets}, true, Coverage{lingering, all[0]}, Coverage{lingering, all[0]}},
		"a removed target":       {Evidence{Coverage: all, UnknownTargets: EndUnknownTargets}, true, all, all},
		"absent kind, rows":      {Evidence{Coverage: all, IfHeld: Coverage{absent}}, true, Coverage{absent, all[0]}, Coverage{absent, all[0]}},
		"absent kind, no row":    {Evidence{Coverage: all, IfHeld: Coverage{absent}}, false, all, all},
	} {
		t.Run(name, func(t *testing.T) {
			test.evidence.Targets = []TargetID{web}
			gotAll, gotFresh := PlanCoverage(held, func(TargetID) bool { return test.holdsRows }, test.evidence)
			if diff := cmp.Diff([]Coverage{test.wantAll, test.fresh}, []Coverage{gotAll, gotFresh}); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestWhoMayContinueWhom(t *testing.T) {
	cli := func(id, origin string) Writer { return Writer{Kind: WriterCLI, ID: id, Origin: origin} }
	witnessed := func(witness, origin string) Writer { return Writer{Kind: WriterCLI, Witness: witness, Origin: origin} }
	for name, test := range map[string]struct {
		earlier, now Writer
		continues    bool
		recorded     Writer
	}{
		"the first writer":                  {Writer{}, cli("u", "o"), true, cli("u", "o")},
		"one cluster through another port":  {cli("u", "o"), cli("u", "p"), true, cli("u", "o")},
		"another cluster at one address":    {cli("u", "o"), cli("v", "o"), false, cli("v", "o")},
		"a user who cannot read the UID":    {cli("u", "o"), cli("", "o"), true, cli("u", "o")},
		"that user at another address":      {cli("u", "o"), cli("", "p"), false, cli("", "p")},
		"a witness at another address":      {witnessed("w", "o"), witnessed("w", "p"), true, witnessed("w", "o")},
		"another witness at one address":    {witnessed("w", "o"), witnessed("x", "o"), true, witnessed("x", "o")},
		"the CLI and the operator":          {Writer{Kind: WriterOperator, ID: "u"}, cli("u", "o"), false, cli("u", "o")},
		"named files after files at a path": {Writer{Kind: WriterFiles, ID: "hash"}, NamedFiles, false, NamedFiles},
	} {
		t.Run(name, func(t *testing.T) {
			if recorded, continues := test.now.Continues(test.earlier); continues != test.continues || recorded != test.recorded {
				t.Errorf("got %v, %#v", continues, recorded)
			}
		})
	}
}

func TestARowIsCalledDeletedOnlyIfEveryObjectWouldHaveOne(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(*Evidence)
		want Cause
	}{
		"a whole list":          {func(*Evidence) {}, Deleted},
		"a filtered list":       {func(e *Evidence) { e.Described[0].Filtered = true }, NoLongerCollected},
		"a list of other kinds": {func(e *Evidence) { e.Described[0].Kind = "Service" }, NoLongerCollected},
		"an opt-out":            {func(e *Evidence) { e.Coverage[0].OptedOut = 1 }, NoLongerCollected},
		"a namespace left out":  {func(e *Evidence) { e.Coverage[0].Reason = ReasonNotSelected }, NoLongerCollected},
		"one row for an object": {func(e *Evidence) { e.Deduplicated = true }, NoLongerCollected},
		"a target that went":    {func(e *Evidence) { *e = Evidence{UnknownTargets: EndUnknownTargets} }, NoLongerCollected},
	} {
		t.Run(name, func(t *testing.T) {
			evidence := Evidence{Coverage: Coverage{entry(web, "*", Complete)}, Targets: []TargetID{web}, Described: []TargetInfo{{ID: web, Kind: "Pod"}}}
			test.edit(&evidence)
			held := row(web, "a", "1", "{}")
			got := Plan(NewRowMap(held), []Observation{{Key: held.Key()}}, evidence)
			if diff := cmp.Diff([]Change{{Before: held, Cause: test.want}}, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestADeniedDefaultIsExcusedOnlyIfItWasNeverRead(t *testing.T) {
	with := func(state State, reason string) Coverage {
		return Coverage{{Partition: Partition{web, "*"}, State: state, Reason: reason}}
	}
	for name, test := range map[string]struct {
		held      Coverage
		holdsRows bool
		want      string
	}{
		"a first run":             {nil, false, ReasonNeverReadable},
		"a second run":            {with(Denied, ReasonNeverReadable), false, ReasonNeverReadable},
		"after an outage":         {with(Unavailable, ReasonListFailed), false, ReasonNeverReadable},
		"rows, then an outage":    {with(Unavailable, ReasonListFailed), true, ReasonForbidden},
		"a right that was lost":   {with(Complete, ""), false, ReasonForbidden},
		"a right that stays lost": {with(Denied, ReasonForbidden), false, ReasonForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			evidence := Evidence{Coverage: with(Denied, ReasonForbidden), Targets: []TargetID{web}, Optional: []TargetID{web}}
			got, _ := PlanCoverage(test.held, func(TargetID) bool { return test.holdsRows }, evidence)
			if diff := cmp.Diff(with(Denied, test.want), got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestMergedCoverageAdmitsEveryGap(t *testing.T) {
	got := Merge(Coverage{entry(web, "a", Complete), entry(web, "b", Denied)}, Coverage{entry(web, "a", Unavailable), entry(web, "b", Complete), entry(old, "*", Complete)})
	if diff := cmp.Diff(Coverage{entry(old, "*", Complete), entry(web, "a", Unavailable), entry(web, "b", Denied)}, got); diff != "" {
		t.Error(diff)
	}
}
