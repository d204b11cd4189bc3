package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kollect/kollect/internal/printer/suggest"
	"github.com/kollect/kollect/internal/selector"
)

// Report is a question that has a name.
type Report struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Columns are what each finding has beside its cluster and ID.
	Columns []string `json:"columns"`

	// kinds and alsoKinds are as in Scope.
	kinds, alsoKinds []selector.Kind
	attributes       []attributeNeed
	// clusterWide is set if cluster-scoped objects bear on every namespace.
	clusterWide bool
	// prepare checks a query, and returns what the report cannot see. It may be nil.
	prepare func(ReportQuery) (limits []string, err error)
	run     func(context.Context, reportRun) error
}

// reportRun is what a report works with.
type reportRun struct {
	graph
	query ReportQuery
	// scope has the report's kinds.
	scope Scope
	// add takes a finding, with a value for each column.
	add func(cluster, id string, values ...any) error
}

// Reports returns them all, by name.
func Reports() []Report {
	return []Report{adminsReport(), certificatesReport(), deprecatedAPIsReport(), exposedReport(), privilegedReport(), releasesReport()}
}

// FindReport returns the report of a name, or an *UnknownReportError.
func FindReport(name string) (Report, error) {
	var known []string
	for _, report := range Reports() {
		if report.Name == name {
			return report, nil
		}
		known = append(known, report.Name)
	}
	return Report{}, &UnknownReportError{name, known}
}

// UnknownReportError is for a name that no report has.
type UnknownReportError struct {
	Name  string
	Known []string
}

func (e *UnknownReportError) Error() string {
	return fmt.Sprintf("there is no report %.60q%s: there are %s", e.Name, suggest.Hint(e.Name, e.Known), strings.Join(e.Known, ", "))
}

// ReportQuery asks for a report.
type ReportQuery struct {
	Name string
	// At is zero for the present.
	At time.Time
	// Scope's kinds are ignored.
	Scope Scope
	// For is the version of Kubernetes that deprecated-apis looks ahead to.
	For string
}

// Report runs a report.
func (s *Snapshot) Report(ctx context.Context, q ReportQuery) (*Listing[Finding], error) {
	report, err := FindReport(q.Name)
	if err != nil {
		return nil, err
	}
	var limits []string
	if report.prepare != nil {
		if limits, err = report.prepare(q); err != nil {
			return nil, err
		}
	}
	scope := Scope{Clusters: q.Scope.Clusters, Namespaces: q.Scope.Namespaces, Kinds: report.kinds, AlsoKinds: report.alsoKinds}
	if report.clusterWide && len(scope.Namespaces) > 0 {
		scope.Namespaces = slices.Concat(scope.Namespaces, []string{""})
	}
	asOf, err := s.AsOf(ctx, q.At, scope)
	if err != nil {
		return nil, err
	}
	trust := asOf.Trust()
	trust.Limits = limits
	trust.require(report.attributes...)
	each := func(ctx context.Context, visit func(Finding) error) error {
		add := func(cluster, id string, values ...any) error {
			return visit(Finding{cluster, id, report.Columns, values})
		}
		return report.run(ctx, reportRun{graph{snapshot: s, asOf: asOf}, q, scope, add})
	}
	return &Listing[Finding]{trust, each}, nil
}

// rowsOf is the lookup of some kinds in the run's clusters and namespaces.
func (r reportRun) rowsOf(kinds ...selector.Kind) lookup {
	return lookup{scope: Scope{Clusters: r.scope.Clusters, Namespaces: r.scope.Namespaces, Kinds: kinds}}
}

// allRows is the lookup of all the report's kinds.
func (r reportRun) allRows() lookup {
	return r.rowsOf(slices.Concat(r.scope.Kinds, r.scope.AlsoKinds)...)
}

// textOrNil keeps an attribute that is not there from passing for an empty one.
func textOrNil(value any) any {
	texts := textsOf(value)
	if texts == nil {
		return nil
	}
	return strings.Join(texts, ",")
}
