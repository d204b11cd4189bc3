package versioning

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/selector"
	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/store/index"
)

// Event is why a version began or ended. It is stored as it is spelled.
type Event string

const (
	// Created begins the row of an object that is known to be new.
	Created Event = "created"
	// FirstSeen begins a row that came into view, of an object that may be older.
	FirstSeen Event = "first seen"
	// Modified ends one version and begins the next, because the object changed.
	Modified Event = "changed"
	// Redefined does so because it is read differently: a new attribute, or an edited profile.
	Redefined Event = "redefined"
	// Deleted ends the row of an object that is known to be gone.
	Deleted = Event(inventory.Deleted)
	// Dropped ends a row that left the view, of an object that may live on.
	Dropped = Event(inventory.NoLongerCollected)
	// Moved ends a row whose object another target goes on collecting.
	Moved Event = "moved to another target"
)

// Held is what a store knows of an inventory before a write.
type Held struct {
	Coverage inventory.Coverage
	Targets  []Target
}

// Write is one transaction on one inventory.
type Write struct {
	Cluster string
	// At is the time that all its versions carry.
	At    time.Time
	State sink.State
	Held  Held
	// Documents gathers those that its versions and runs refer to.
	Documents Documents

	// met has the kinds of the rows that were written.
	met []Target
	// definitions is the last map that was encoded, since a target's rows share one.
	definitions       map[string]string
	definitionsDigest string
	// provenance is the last whose managers were encoded, since a workload's Pods share one.
	provenance    *inventory.Provenance
	fieldManagers bytes.Buffer
}

// NewWrite starts a write that follows the inventory's last, at lastAt.
func NewWrite(cluster string, state sink.State, lastAt time.Time, held Held) *Write {
	return &Write{Cluster: cluster, At: Next(state.Time, lastAt), State: state, Held: held, Documents: Documents{}}
}

func (w *Write) readAt() time.Time {
	if w.State.ReadAt.IsZero() {
		return w.At
	}
	return Earlier(w.State.ReadAt.Truncate(Tick), w.At)
}

// Version is what is stored beside a row.
type Version struct {
	ID    string
	Began Event
	Owned bool
	// Managers is JSON, or empty: who wrote what changed.
	Managers string
	// FieldManagers is the same for the entries of the object's managedFields. It
	// is valid until the next Begin.
	FieldManagers []byte
	// Definitions is the digest of a document, or empty.
	Definitions string
	Terms       []string
	// Indexed has the attributes that package index reads.
	Indexed map[string]any
}

// Begin describes the version of a row that follows previous, which may be nil.
func (w *Write) Begin(previous, row *inventory.Row) Version {
	version := Index(w.Cluster, row)
	if row.Provenance != w.provenance {
		w.provenance = row.Provenance
		w.fieldManagers.Reset()
		writeFieldManagers(&w.fieldManagers, row)
	}
	version.Definitions = w.DefinitionsOf(row)
	version.FieldManagers = w.fieldManagers.Bytes()
	var managers []string
	if previous != nil {
		version.Began, managers = compare(previous, row)
	} else {
		version.Began, managers = w.arrival(row), inventory.Creators(row)
	}
	if len(managers) > 0 {
		version.Managers = encode(managers)
	}
	w.meet(row)
	return version
}

// meet notes the kind of a row's target. A batch has a target's rows together.
func (w *Write) meet(row *inventory.Row) {
	if len(w.met) > 0 {
		last := w.met[len(w.met)-1]
		if last.ID() == row.Target && last.Group == row.Group && last.Kind == row.Kind {
			return
		}
	}
	w.met = append(w.met, describe(inventory.TargetInfo{ID: row.Target, Group: row.Group, Kind: row.Kind, Namespaced: row.Namespace != ""}))
}

// Index returns the part of a version that follows from the row alone.
func Index(cluster string, row *inventory.Row) Version {
	version := Version{ID: selector.ID(row.Group, row.Kind, row.Namespace, row.Name), Indexed: index.Decode(row)}
	links := index.Links(version.Indexed)
	version.Owned = index.Owned(version.ID, links)
	version.Terms = index.Terms(cluster, row.Namespace, version.Indexed, links)
	return version
}

func compare(previous, row *inventory.Row) (Event, []string) {
	comparison := inventory.CompareVersions(previous, row)
	renamed := previous.Namespace != row.Namespace || previous.Name != row.Name
	failsDifferently := len(comparison.Redefined) == 0 && !bytes.Equal(previous.Errors, row.Errors)
	if len(comparison.Changed) > 0 || renamed || failsDifferently {
		return Modified, comparison.Managers
	}
	return Redefined, nil
}

// arrival says Created only if the object would have been seen before, had it
// been there. Under a filter it may only have begun to match, and where fewer
// objects opt out it may be one that came back.
func (w *Write) arrival(row *inventory.Row) Event {
	before, _ := w.Held.Coverage.Governing(row.Partition())
	now, _ := w.State.Coverage.Governing(row.Partition())
	filtered := slices.ContainsFunc(w.Held.Targets, func(target Target) bool {
		return target.Filtered && target.ID() == row.Target
	})
	if Sees(w.Held.Coverage, row.Partition()) && !filtered && now.OptedOut >= before.OptedOut {
		return Created
	}
	return FirstSeen
}

// Ending returns why a row ends. Only proof makes it a deletion.
func Ending(change inventory.Change) Event {
	switch {
	case change.Cause == inventory.Deleted:
		return Deleted
	case change.StillCollected:
		return Moved
	}
	return Dropped
}

// DefinitionsOf returns the digest of a row's definitions, or "" if it has none.
func (w *Write) DefinitionsOf(row *inventory.Row) string {
	if row.Provenance == nil || len(row.Provenance.Definitions) == 0 {
		return ""
	}
	if !maps.Equal(w.definitions, row.Provenance.Definitions) {
		w.definitions = row.Provenance.Definitions
		w.definitionsDigest = w.Documents.add(w.definitions)
	}
	return w.definitionsDigest
}

// FieldManagers returns the stored form of a row's managers, or "" if it has none.
func FieldManagers(row *inventory.Row) string {
	var text bytes.Buffer
	writeFieldManagers(&text, row)
	return text.String()
}

func writeFieldManagers(to *bytes.Buffer, row *inventory.Row) {
	if row.Provenance != nil && len(row.Provenance.Managers) > 0 {
		_ = json.MarshalWrite(to, &row.Provenance.Managers, encoding) // Our own plain types always encode.
	}
}
