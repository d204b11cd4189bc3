package readapi

import (
	"bufio"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/server"
)

// maxWatchesPerUser bounds memory: a watch remembers each row that it has sent.
const maxWatchesPerUser = 16

func (s *Server) serveWatch(w http.ResponseWriter, r *request) error {
	if err := s.requireLeader(); err != nil {
		return err
	}
	if !s.countWatch(r.grant.user, +1) {
		refused := server.Errorf(http.StatusTooManyRequests, "%s has %d watches open, which is the limit: close one", r.grant.user, maxWatchesPerUser)
		refused.Code = "too_many_watches"
		return refused
	}
	defer s.countWatch(r.grant.user, -1)
	open := &watch{
		Server:  s,
		request: r,
		out:     bufio.NewWriter(server.PatientWriter{ResponseWriter: w}),
		streams: map[inventory.ID]*inventoryStream{},
		changed: make(chan *inventoryStream),
	}
	defer func() {
		for _, stream := range open.streams {
			stream.stop()
		}
	}()
	objects, err := s.objects(r)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	open.follow(objects)
	open.sendReady()
	if err := open.run(http.NewResponseController(w).Flush); err != nil {
		open.send("error", server.ErrorFor(r.Request, err, s.Log).JSON())
		_ = open.out.Flush() // the stream ends either way
	}
	return nil
}

func (s *Server) countWatch(user string, change int) (allowed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watches[user]+change > maxWatchesPerUser {
		return false
	}
	s.watches[user] += change
	if s.watches[user] == 0 {
		delete(s.watches, user)
	}
	return true
}

// watch is one stream of server-sent events. A slow caller holds up nobody:
// changes to one row collapse in its cursors.
type watch struct {
	*Server
	request *request
	out     *bufio.Writer
	streams map[inventory.ID]*inventoryStream
	changed chan *inventoryStream
}

// inventoryStream is one inventory within a watch.
type inventoryStream struct {
	object v1alpha1.Object
	// table and changes are nil while the inventory is not being collected.
	table   *inventory.Table
	changes *inventory.Cursor
	stop    func()
	sent    inventory.RowMap
	// evidence is that of the last synced event.
	evidence inventory.Evidence
}

// run returns nil when the caller has gone.
func (w *watch) run(flush func() error) error {
	relist, recheck := time.NewTicker(w.relist), time.NewTicker(w.recheck)
	defer relist.Stop()
	defer recheck.Stop()
	for w.out.Flush() == nil && flush() == nil {
		select {
		case <-w.request.Context().Done():
			return nil
		case stream := <-w.changed:
			if w.streams[idOf(stream.object)] == stream {
				w.sendChanges(stream, stream.changes.Take())
			}
		case <-relist.C:
			if err := w.requireLeader(); err != nil {
				return err
			}
			objects, err := w.objects(w.request)
			if err != nil {
				return err
			}
			w.follow(objects)
		case <-recheck.C:
			granted, err := w.authorize(w.request)
			if err != nil {
				return err
			}
			if granted.secrets != w.request.grant.secrets {
				return server.Errorf(http.StatusForbidden, "the caller's access to Secrets has changed: open a new watch")
			}
			w.request.grant = granted
			_, _ = w.out.WriteString(":\n\n") // keeps proxies from closing a quiet stream; Flush reports an error
		}
	}
	return nil
}

// follow makes the streams those of the objects.
func (w *watch) follow(objects []v1alpha1.Object) {
	gone := maps.Clone(w.streams)
	for _, object := range objects {
		id := idOf(object)
		delete(gone, id)
		table, before := w.Tables.Table(id), w.streams[id]
		if before != nil && before.table == table {
			continue
		}
		next := &inventoryStream{object: object, table: table, stop: func() {}, sent: inventory.RowMap{}}
		if before != nil {
			before.stop()
			next.sent = before.sent
		}
		w.streams[id] = next
		if table != nil {
			w.start(next)
		}
		w.sendAll(next, nil)
	}
	for id, stream := range gone {
		stream.stop()
		delete(w.streams, id)
		w.send("removed", marshal(map[string]string{"inventory": id.String()}))
	}
}

func (w *watch) start(stream *inventoryStream) {
	ctx, cancel := context.WithCancel(w.request.Context())
	stream.changes = stream.table.Follow()
	stream.stop = func() {
		cancel()
		stream.changes.Close()
	}
	go func() {
		for ctx.Err() == nil {
			select {
			case <-stream.changes.Ready():
				select {
				case w.changed <- stream:
				case <-ctx.Done():
				}
			case <-ctx.Done():
			}
		}
	}()
}

// sendChanges looks at every row only if new evidence may prove some absent.
func (w *watch) sendChanges(stream *inventoryStream, delta inventory.Delta) {
	if delta.EvidenceChanged {
		w.sendAll(stream, &delta)
	} else {
		w.sendRows(stream, delta)
	}
}

// sendAll takes back a delta that is not sent yet, since it holds the proof of
// its deletions.
func (w *watch) sendAll(stream *inventoryStream, unsent *inventory.Delta) {
	var all inventory.Delta
	if unsent != nil {
		stream.changes.Return(*unsent)
	}
	if stream.changes != nil {
		all = stream.changes.TakeAll(stream.sent)
	}
	w.sendRows(stream, all)
	stream.evidence = all.Evidence
	coverage := w.request.coverageOf(inventoryEvidence{stream.object, all.Evidence}).Sort()
	w.send("synced", marshal(struct {
		Inventory string             `json:"inventory"`
		ItemCount int                `json:"itemCount"`
		Complete  bool               `json:"complete"`
		Coverage  inventory.Coverage `json:"coverage"`
	}{idOf(stream.object).String(), stream.sent.Len(), coverage.Complete(), coverage}))
}

// sendReady says whether the first rows were a complete answer. No synced event
// can say that where there is no inventory, or none collects what was asked.
func (w *watch) sendReady() {
	var read []inventoryEvidence
	for _, stream := range w.streams {
		read = append(read, inventoryEvidence{stream.object, stream.evidence})
	}
	coverage := w.request.coverageOfAll(read)
	w.send("ready", marshal(struct {
		Complete bool               `json:"complete"`
		Coverage inventory.Coverage `json:"coverage"`
	}{coverage.Complete(), coverage}))
}

// sendRows treats the caller as a sink: it is told of a deletion only on proof.
func (w *watch) sendRows(stream *inventoryStream, delta inventory.Delta) {
	wanted := slices.DeleteFunc(delta.Observed, func(observed inventory.Observation) bool {
		return observed.Row != nil && !w.request.shows(observed.Row)
	})
	data := object.AppendString([]byte(`{"inventory":`), idOf(stream.object).String())
	lead := len(data)
	for _, change := range inventory.Plan(stream.sent, wanted, delta.Evidence) {
		data = change.Row().AppendJSON(data[:lead])
		data[lead] = ',' // the row's members go on after the inventory's name
		if change.After != nil {
			stream.sent.Put(change.After)
			w.send("upserted", data)
		} else {
			stream.sent.Delete(change.Before.Key())
			w.send("deleted", data)
		}
	}
}

// send takes compact JSON, which has no line break. Flush reports an error.
func (w *watch) send(event string, data []byte) {
	_, _ = w.out.WriteString("event: " + event + "\ndata: ")
	_, _ = w.out.Write(data)
	_, _ = w.out.WriteString("\n\n")
}
