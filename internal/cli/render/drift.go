package render

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/kollect/kollect/internal/drift"
	"github.com/kollect/kollect/internal/drift/compare"
	"github.com/kollect/kollect/internal/inventory/diff"
	"github.com/kollect/kollect/internal/printer"
	"github.com/kollect/kollect/internal/store"
)

// Drift writes the findings, and the summary to messages. Markdown is read
// without the messages, so it holds the summary itself.
func Drift(out, messages printer.Stream, format string, findings []drift.Finding, summary []string) error {
	var err error
	switch {
	case format == printer.Markdown:
		return driftMarkdown(out, findings, summary)
	case printer.IsTable(format):
		err = driftText(out, findings)
	case format == printer.CSV:
		err = driftCSV(out, findings)
	default:
		err = printer.List(out, format, findings, []string{"ID"}, func(f drift.Finding) []string { return []string{f.ID} })
	}
	for _, line := range summary {
		messages.Printf("%s\n", printer.Safe(line))
	}
	return err
}

// DriftSummary says in a few sentences what was found, and what was not compared.
func DriftSummary(report *drift.Report, against string) []string {
	counts := []string{fmt.Sprintf("%d in step", report.InStep)}
	for _, state := range []drift.State{drift.Changed, drift.Missing, drift.Extra, drift.Unknown} {
		count := report.Count(state)
		if count > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count, state))
		}
	}
	lines := []string{fmt.Sprintf("Compared %s with %s: %s.", printer.Count(report.Declared, "manifest"), against, strings.Join(counts, ", "))}

	var passedOver []string
	for _, part := range []struct {
		count        int
		format, noun string
	}{
		{report.Secrets, "the data of %s", "Secret"},
		{report.CountNotCompared(compare.Redacted), "%s", "redacted value"},
		{report.CountNotCompared(compare.OtherVersion), "%s of another API version", "field"},
		{report.CountNotCompared(compare.NoSchema), "%s that may be defaults, for want of a schema", "field"},
		{report.Hooks, "%s not in the cluster", "hook"},
	} {
		if part.count > 0 {
			passedOver = append(passedOver, fmt.Sprintf(part.format, printer.Count(part.count, part.noun)))
		}
	}
	if len(passedOver) > 0 {
		lines = append(lines, "Not compared: "+strings.Join(passedOver, "; ")+".")
	}
	switch {
	case report.InputIncomplete:
		lines = append(lines, "Incomplete: some of the manifests could not be read.")
	case !report.Complete():
		lines = append(lines, "Incomplete: what is unknown may have drifted too.")
	}
	return lines
}

var driftStyles = map[drift.State]printer.Style{
	drift.Missing: printer.Red, drift.Changed: printer.Yellow, drift.Extra: printer.Green, drift.Unknown: printer.Bold, drift.NotCompared: printer.Faint,
}

func driftText(out printer.Stream, findings []drift.Finding) error {
	var text strings.Builder
	for _, finding := range findings {
		state := out.Paint(driftStyles[finding.Drift], fmt.Sprintf("%-7s", finding.Drift))
		fmt.Fprintf(&text, "%s  %s%s\n", state, printer.Safe(finding.ID), aside(out, finding.Reason, originText(finding.Origin), finding.File))
		for _, field := range finding.Fields {
			fmt.Fprintf(&text, "  %s%s\n", printer.Safe(field.Field), aside(out, string(field.Reason), originText(field.Origin)))
			for _, line := range valueLines(field) {
				fmt.Fprintf(&text, "    %s\n", printer.Safe(line))
			}
		}
	}
	_, err := out.Write([]byte(text.String()))
	return err
}

// valueLines gives both sides of a field or, of a text, the lines that differ.
func valueLines(field drift.Field) (lines []string) {
	if field.Reason != "" {
		return nil
	}
	for _, line := range editOf(field).Lines() {
		side := "wanted"
		if line.Added {
			side = "found "
		}
		lines = append(lines, fmt.Sprintf("%s  line %d: %s", side, line.Number, line.Text))
	}
	if len(lines) > 0 {
		return lines
	}
	wanted, found := editOf(field).Sides()
	return []string{"wanted  " + wanted, "found   " + found}
}

func editOf(field drift.Field) diff.Edit {
	return diff.Edit{Path: field.Field, Before: field.Wanted.Any, After: field.Found.Any}
}

// aside joins the remarks that are not empty, in brackets.
func aside(out printer.Stream, remarks ...string) string {
	text := joinGiven(remarks...)
	if text == "" {
		return ""
	}
	return "  " + out.Paint(printer.Faint, "("+printer.Safe(text)+")")
}

func joinGiven(parts ...string) string {
	var given []string
	for _, part := range parts {
		if part != "" {
			given = append(given, part)
		}
	}
	return strings.Join(given, ", ")
}

func originText(origin drift.Origin) string {
	var by, since string
	if origin.Manager != "" {
		by = "by " + origin.Manager
	}
	if !origin.Since.IsZero() {
		since = "since " + sinceText(origin)
	}
	return joinGiven(by, since)
}

func sinceText(origin drift.Origin) string {
	switch {
	case origin.Since.IsZero():
		return ""
	case origin.OrEarlier:
		return store.Rounded(origin.Since) + " or earlier"
	}
	return store.Rounded(origin.Since)
}

// driftRow is a field of a finding, or a finding that has none.
type driftRow struct{ id, drift, field, wanted, found, manager, since, reason string }

func driftRows(findings []drift.Finding, sides func(drift.Field) (wanted, found string)) (rows []driftRow) {
	for _, f := range findings {
		if len(f.Fields) == 0 {
			rows = append(rows, driftRow{id: f.ID, drift: string(f.Drift), manager: f.Manager, since: sinceText(f.Origin), reason: f.Reason})
		}
		for _, field := range f.Fields {
			row := driftRow{id: f.ID, drift: string(f.Drift), field: field.Field, manager: field.Manager, since: sinceText(field.Origin), reason: string(field.Reason)}
			if field.Reason == "" {
				row.wanted, row.found = sides(field)
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func driftCSV(out printer.Stream, findings []drift.Finding) error {
	rows := driftRows(findings, func(field drift.Field) (wanted, found string) { return editOf(field).Sides() })
	header := []string{"id", "drift", "field", "wanted", "found", "manager", "since", "reason"}
	return printer.List(out, printer.CSV, rows, header, func(r driftRow) []string {
		return []string{r.id, r.drift, r.field, r.wanted, r.found, r.manager, r.since, r.reason}
	})
}

// differingLines gives of a text only the lines that differ, and both sides of any other value.
func differingLines(field drift.Field) (wanted, found string) {
	lines := editOf(field).Lines()
	if len(lines) == 0 {
		return editOf(field).Sides()
	}
	var went, came []string
	for _, line := range lines {
		text := fmt.Sprintf("line %d: %s", line.Number, line.Text)
		if line.Added {
			came = append(came, text)
		} else {
			went = append(went, text)
		}
	}
	return strings.Join(went, "; "), strings.Join(came, "; ")
}

func driftMarkdown(out printer.Stream, findings []drift.Finding, summary []string) error {
	// The writer keeps its first error for Flush.
	text := bufio.NewWriter(out)
	code := printer.MarkdownCode
	for _, line := range summary {
		_, _ = fmt.Fprintf(text, "%s\n\n", printer.MarkdownText(line))
	}
	if len(findings) > 0 {
		_, _ = text.WriteString("| Object | Drift | Field | Wanted | Found | Manager | Since |\n|---|---|---|---|---|---|---|\n")
	}
	for _, r := range driftRows(findings, differingLines) {
		state := r.drift
		if r.reason != "" {
			state += ": " + code(r.reason)
		}
		cells := []string{code(r.id), state, code(r.field), code(r.wanted), code(r.found), code(r.manager), r.since}
		_, _ = fmt.Fprintf(text, "| %s |\n", strings.Join(cells, " | "))
	}
	return text.Flush()
}
