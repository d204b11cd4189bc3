package api

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/kollect/kollect/internal/server"
	"github.com/kollect/kollect/internal/store"
)

// Endpoint is one question.
type Endpoint struct {
	// Name is the operation's in OpenAPI, and the tool's for agents.
	Name string
	// Path follows /api/v1/.
	Path    string
	Summary string
	// Items says which command's records a reply holds, and Record names their schema.
	Items, Record string
	// Takes are the names of its parameters, and Needs those that must be given.
	Takes, Needs []string
	Answer       func(context.Context, *store.Snapshot, Question) (Reply, error)
}

// Endpoints returns every question that can be asked.
func Endpoints() []Endpoint {
	paged := func(names ...string) []string { return append(names, "at", "limit", "cursor") }
	return []Endpoint{{
		Name: "clusters", Path: "clusters", Record: "Cluster", Answer: clusters,
		Summary: "List the clusters, retired ones too, with their counts and when each was last read.",
		Items:   "A record for each cluster.",
		Takes:   paged("cluster"),
	}, {
		Name: "items", Path: "items", Record: "Row", Answer: items,
		Summary: "List the objects that exist, or existed at a past time, with their recorded attributes.",
		Items:   "The records of `kollect get -o ndjson`.",
		Takes:   paged("selector", "where", "cluster", "namespace", "kind"),
	}, {
		Name: "resource", Path: "resource", Record: "Description", Answer: resource,
		Summary: "Describe one object: its attributes, what it uses, what uses it, and the latest changes of all those.",
		Items:   "The records of `kollect describe -o ndjson`, one for each cluster that knows of the object.",
		Takes:   paged("id", "cluster"), Needs: []string{"id"},
	}, {
		Name: "changes", Path: "changes", Record: "Change", Answer: changes,
		Summary: "List every change of a period in order of time, reverted ones too, with the tool that made it.",
		Items:   "The records of `kollect changes -o ndjson`.",
		Takes:   paged("since", "until", "selector", "where", "cluster", "namespace", "kind", "manager"), Needs: []string{"since"},
	}, {
		Name: "images", Path: "images", Record: "ImageUse", Answer: images,
		Summary: "Find the workloads that run or want an image. With since, find where it ran, and from when to when.",
		Items:   "The records of `kollect images -o ndjson`.",
		Takes:   paged("pattern", "cluster", "namespace", "label", "since"),
	}, {
		Name: "diff", Path: "diff", Record: "Change", Answer: difference,
		Summary: "Compare two times, given since, or two clusters, given clusters. What changed and changed back is not shown.",
		Items:   "The records of `kollect diff -o ndjson`.",
		Takes:   paged("since", "until", "clusters", "selector", "where", "cluster", "namespace", "kind"),
	}, {
		Name: "coverage", Path: "coverage", Record: "Partition", Answer: coverage,
		Summary: "List what was read of each target and namespace. With since, the reply's coverage has the gaps of that period.",
		Items:   "The records of `kollect coverage -o ndjson`.",
		Takes:   paged("cluster", "namespace", "since"),
	}, {
		Name: "report", Path: "reports/{name}", Record: "Finding", Answer: report,
		Summary: "Run a report: " + reportNames() + ".",
		Items:   "The records of `kollect report NAME -o ndjson`.",
		Takes:   paged("name", "for", "cluster", "namespace"), Needs: []string{"name"},
	}}
}

// Parameters returns those that the endpoint takes.
func (e Endpoint) Parameters() []Parameter {
	return slices.DeleteFunc(slices.Clone(parameters), func(p Parameter) bool { return !slices.Contains(e.Takes, p.Name) })
}

func items(ctx context.Context, snapshot *store.Snapshot, q Question) (Reply, error) {
	page, err := snapshot.GetPage(ctx, q.At, q.Scope, q.Filter, q.Page)
	if err != nil {
		return Reply{}, err
	}
	return reply(q, &store.ListingPage[*store.Version]{Items: page.Items, Next: page.Next, Trust: page.AsOf.Trust()}, (*store.Version).Record), nil
}

func changes(ctx context.Context, snapshot *store.Snapshot, q Question) (Reply, error) {
	page, err := snapshot.ChangePage(ctx, q.Changes(), q.Page)
	if err != nil {
		return Reply{}, err
	}
	period, err := snapshot.Period(ctx, page.Since, q.At, q.Scope)
	if err != nil {
		return Reply{}, err
	}
	return reply(q, &store.ListingPage[store.Change]{Items: page.Items, Next: page.Next, Trust: period.Trust()}, store.Change.Record), nil
}

// Changes returns the question as one for the timeline.
func (q Question) Changes() store.ChangeQuery {
	return store.ChangeQuery{Since: q.Since, Until: q.At, Scope: q.Scope, Filter: q.Filter, Managers: q.Managers}
}

func images(ctx context.Context, snapshot *store.Snapshot, q Question) (Reply, error) {
	page, err := snapshot.ImagePage(ctx, q.Images(), q.Page)
	if err != nil {
		return Reply{}, err
	}
	return reply(q, page, itself), nil
}

// Images returns the question as one about images.
func (q Question) Images() store.ImageQuery {
	return store.ImageQuery{At: q.At, Since: q.Since, Scope: q.Scope, Pattern: q.Pattern, Labels: q.Labels}
}

func report(ctx context.Context, snapshot *store.Snapshot, q Question) (Reply, error) {
	page, err := snapshot.ReportPage(ctx, store.ReportQuery{Name: q.Report, At: q.At, Scope: q.Scope, For: q.For}, q.Page)
	if err != nil {
		return Reply{}, err
	}
	return reply(q, page, itself), nil
}

func reportNames() string {
	var names []string
	for _, report := range store.Reports() {
		names = append(names, report.Name)
	}
	return strings.Join(names, ", ")
}

func resource(ctx context.Context, snapshot *store.Snapshot, q Question) (Reply, error) {
	page, err := snapshot.DescribePage(ctx, q.Ref, q.At, q.Scope.Clusters, q.Page)
	if err != nil {
		return Reply{}, err
	}
	// With a gap in coverage, the reply is an empty list that says so.
	if len(page.Items) == 0 && page.Trust.Complete {
		return Reply{}, server.Errorf(http.StatusNotFound, "there is no record of %.200q among what you may see", q.Ref.String())
	}
	return reply(q, page, itself), nil
}

func clusters(ctx context.Context, snapshot *store.Snapshot, q Question) (Reply, error) {
	page, err := snapshot.ClusterPage(ctx, q.At, q.Scope, q.Page)
	if err != nil {
		return Reply{}, err
	}
	return reply(q, page, store.Cluster.Record), nil
}

func coverage(ctx context.Context, snapshot *store.Snapshot, q Question) (Reply, error) {
	page, err := snapshot.CoveragePage(ctx, q.Since, q.At, q.Scope, q.Page)
	if err != nil {
		return Reply{}, err
	}
	return reply(q, page, store.CoverageVersion.Record), nil
}

func difference(ctx context.Context, snapshot *store.Snapshot, q Question) (Reply, error) {
	query, err := q.Diff()
	if err != nil {
		return Reply{}, err
	}
	page, err := snapshot.DiffPage(ctx, query, q.Page)
	if err != nil {
		return Reply{}, err
	}
	return reply(q, page, store.Change.Record), nil
}

// Diff returns the question as a comparison.
func (q Question) Diff() (store.DiffQuery, error) {
	if q.Since.IsZero() == (q.Compared == nil) {
		return store.DiffQuery{}, invalid("give since to compare two times, or clusters to compare two clusters")
	}
	return store.DiffQuery{Since: q.Since, At: q.At, Clusters: q.Compared, Scope: q.Scope, Filter: q.Filter}, nil
}
