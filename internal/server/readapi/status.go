package readapi

import (
	"encoding/json"
	"net/http"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/server"
)

type statusPage struct {
	SchemaVersion string    `json:"schemaVersion"`
	Cluster       string    `json:"cluster"`
	NextCursor    string    `json:"nextCursor,omitempty"`
	Items         []summary `json:"items"`
}

type summary struct {
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	Generation int64  `json:"generation"`
	Status     any    `json:"status"`
}

func (s *Server) serveStatus(w http.ResponseWriter, r *request) error {
	objects, err := s.objects(r)
	if err != nil {
		return err
	}
	page := statusPage{SchemaVersion: inventory.SchemaVersion, Cluster: s.Cluster, Items: []summary{}}
	var last *inventory.Row
	for _, object := range objects {
		// As a row, an object is filtered and paged like the others.
		id := idOf(object)
		place := &inventory.Row{Namespace: id.Namespace, Name: id.Name}
		if !r.filter.admits(place) || r.after != nil && inventory.Compare(place, r.after) <= 0 {
			continue
		}
		if len(page.Items) == r.limit {
			page.NextCursor = cursorAfter(last)
			break
		}
		page.Items = append(page.Items, summary{id.Namespace, id.Name, object.GetGeneration(), statusOf(object)})
		last = place
	}
	// The statuses have Kubernetes' tags, which are for encoding/json.
	body, err := json.Marshal(page)
	if err == nil && startPage(w, r, body) {
		_, _ = server.PatientWriter{ResponseWriter: w}.Write(append(body, '\n')) // An error means that the caller has gone.
	}
	return err
}

func statusOf(object v1alpha1.Object) any {
	if target, ok := object.(v1alpha1.Target); ok {
		return target.TargetStatus()
	}
	return object.(v1alpha1.Inventory).InventoryStatus()
}
