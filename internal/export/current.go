package export

import (
	"fmt"
	"slices"
	"time"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink"
)

// This file holds the rules by which only a current view of the right cluster
// writes to a sink.

func (e *Exporter) checkFence() error {
	if e.destination.Fence == nil {
		return nil
	}
	return e.destination.Fence()
}

// writerAfter returns the writer to record in a sink that earlier wrote.
func (e *Exporter) writerAfter(earlier inventory.Writer) (inventory.Writer, error) {
	ours := e.destination.Writer
	if e.destination.OnlyIfWritten {
		if earlier == (inventory.Writer{}) {
			return ours, sink.Terminal(ErrNeverWritten)
		}
		// A run that did not even learn an address has no identity to dispute.
		if ours == (inventory.Writer{Kind: earlier.Kind}) {
			return earlier, nil
		}
	}
	writer, continues := ours.Continues(earlier)
	if !continues && !e.mayTakeOver {
		return writer, e.conflict("this inventory was written under the same cluster name by " + earlier.String())
	}
	return writer, nil
}

func (e *Exporter) conflict(cause string) error {
	remedies := "give this cluster another name (--cluster, or the sink's spec.cluster), or continue that writer's data with --take-over"
	if e.destination.Writer.Kind == inventory.WriterOperator {
		remedies = `give this cluster another name (the sink's spec.cluster, or --cluster), or continue that writer's data with the annotation kollect.dev/take-over: "true" on the inventory`
	}
	return fmt.Errorf("%w: %s, so nothing was changed: %s", sink.ErrConflict, cause, remedies)
}

// checkCurrent returns an error if the changes must not be written over what
// was just loaded.
func (e *Exporter) checkCurrent(contents sink.Contents, delta inventory.Delta, changes []inventory.Change) error {
	if !e.mayTakeOver && mayBeAnotherCluster(e.destination.Writer, contents, delta, changes) {
		return e.conflict("none of the objects recorded under this name is there any more, and without the right to get the namespace kube-system nothing shows that this is the same cluster")
	}
	if later := e.laterRead(contents, changes); !later.IsZero() {
		e.table.Witness().Refresh(later)
		return ErrSuperseded
	}
	writesStub := func(change inventory.Change) bool { return change.After != nil && change.After.Attributes.IsZero() }
	if e.destination.HasStubs && slices.ContainsFunc(changes, writesStub) {
		return ErrSuperseded
	}
	return nil
}

// mayBeAnotherCluster is the last resort for a run that knows its cluster only
// by the address. It is true if the run would end rows, and has no object in
// common with the sink.
func mayBeAnotherCluster(ours inventory.Writer, contents sink.Contents, delta inventory.Delta, changes []inventory.Change) bool {
	ends := slices.ContainsFunc(changes, func(change inventory.Change) bool { return change.After == nil })
	if !ends || ours.Kind != inventory.WriterCLI || contents.Writer == (inventory.Writer{}) || ours.SameCluster(contents.Writer) {
		return false
	}
	read := map[string]bool{}
	for _, now := range delta.Observed {
		if now.Row != nil {
			read[now.Row.UID] = true
		}
	}
	if slices.ContainsFunc(contents.Rows, func(row *inventory.Row) bool { return read[row.UID] }) {
		return false
	}
	// A namespace can really be emptied, so empty lists alone are no such sign.
	return len(read) > 0 || ours.WitnessesDiffer(contents.Writer)
}

// laterRead returns when another process read a partition that would change,
// if that was after this one did. A time in the future comes from a wrong clock,
// and must not lock everyone out until then.
func (e *Exporter) laterRead(contents sink.Contents, changes []inventory.Change) (later time.Time) {
	ours, now := latest(e.readAt, e.wroteAt), time.Now()
	for _, change := range changes {
		entry, _ := e.held.state.Coverage.Governing(change.Row().Partition())
		theirs := contents.ReadAt[entry.Partition]
		if theirs.After(ours) && !theirs.After(now) {
			later = latest(later, theirs)
		}
	}
	return later
}

// formerNames returns the names under which a sink holds this very cluster, if
// it holds nothing under the present one.
func formerNames(contents sink.Contents, ours inventory.Writer) (names []string) {
	if contents.Writer != (inventory.Writer{}) || ours == inventory.NamedFiles {
		return nil
	}
	for name, writer := range contents.OtherClusters {
		if ours.SameCluster(writer) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
