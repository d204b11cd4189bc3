package notify

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/kollect/kollect/internal/inventory/diff"
	"github.com/kollect/kollect/internal/printer/escape"
	"github.com/kollect/kollect/internal/store"
)

// These keep a message short enough to read.
const (
	slackChanges    = 15
	slackEdits      = 4
	slackValueRunes = 160
)

type slackBody struct {
	Text        string `json:"text"`
	UnfurlLinks bool   `json:"unfurl_links"`
}

var (
	// Slack reads <…> as a link or a mention, and a backtick would end the code span.
	slackMarkup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'")
	// Other chats that take Slack's format read a bare @name as a mention.
	mention = regexp.MustCompile(`(^|\W)@`)
)

// code makes a cluster's text a code span that mentions nobody.
func code(text string) string {
	const zeroWidthSpace = "\u200b"
	if runes := []rune(text); len(runes) > slackValueRunes {
		text = string(runes[:slackValueRunes]) + "…"
	}
	text = mention.ReplaceAllString(escape.Line(text), "$1@"+zeroWidthSpace)
	return "`" + slackMarkup.Replace(text) + "`"
}

// slackLink is empty without a URL.
func slackLink(address, label string) string {
	if address == "" {
		return ""
	}
	return " <" + slackMarkup.Replace(address) + "|" + label + ">"
}

func (d destination) slackText(rule string, told *digest) string {
	title := "*" + rule + "*"
	if len(told.matches) > 1 {
		title += fmt.Sprintf(": %d changes", len(told.matches))
	}
	lines := []string{title}
	for _, notice := range told.notices[:min(len(told.notices), slackChanges)] {
		lines = append(lines, d.slackNotice(notice)...)
	}
	if left := len(told.notices) - slackChanges; left > 0 {
		lines = append(lines, fmt.Sprintf("The coverage of %d more clusters changed.", left)+slackLink(d.link("", nil), "Fleet"))
	}
	for _, match := range told.matches[:min(len(told.matches), slackChanges)] {
		lines = append(lines, d.slackChange(match)...)
	}
	if left := len(told.matches) - slackChanges; left > 0 {
		lines = append(lines, fmt.Sprintf("…and %d more.", left)+slackLink(d.linkToAll(told.matches), "All changes"))
	}
	return strings.Join(lines, "\n")
}

func (d destination) slackChange(match Match) []string {
	version := match.Version()
	first := fmt.Sprintf("%s in %s was %s", code(version.ID()), code(version.Cluster), match.Verb)
	var managers []string
	for _, name := range match.Managers() {
		managers = append(managers, code(name))
	}
	if len(managers) > 0 {
		first += " through " + strings.Join(managers, ", ")
	}
	lines := []string{first + slackLink(d.linkTo(match), "Open")}
	if match.Verb == store.Changed {
		edits := diff.Edits(match.Differences())
		for _, edit := range edits[:min(len(edits), slackEdits)] {
			before, after := edit.Sides()
			lines = append(lines, fmt.Sprintf("    • %s: %s → %s", code(edit.Path), code(before), code(after)))
		}
		if left := len(edits) - slackEdits; left > 0 {
			lines = append(lines, fmt.Sprintf("    • and %d more", left))
		}
	}
	if match.ConditionFailed != "" {
		lines = append(lines, "    • The rule's condition failed, so this may not be wanted: "+code(match.ConditionFailed))
	}
	return lines
}

func (d destination) slackNotice(told notice) []string {
	first := code(told.Cluster)
	switch told.State {
	case stateSilent:
		first += " has gone silent: it was last read at " + store.Rounded(told.LastRead)
	case stateIncomplete:
		first += " can no longer be read in full"
	case statePruned:
		first += " may have had changes that were not told: its history was pruned before this rule had read it"
	default:
		first += " is read in full again"
	}
	lines := []string{first + slackLink(d.link("", url.Values{"cluster": {told.Cluster}}), "Open")}
	for _, gap := range told.Gaps[:min(len(told.Gaps), slackEdits)] {
		lines = append(lines, "    • "+code(gap))
	}
	return lines
}

// linkToAll returns the console's timeline for the time that the matches span.
func (d destination) linkToAll(matches []Match) string {
	first, last := matches[0].Time, matches[0].Time
	for _, match := range matches {
		if match.Time.Before(first) {
			first = match.Time
		}
		if match.Time.After(last) {
			last = match.Time
		}
	}
	// A timeline leaves out the moment that it begins at.
	return d.link("changes", url.Values{"since": {store.Exact(first.Add(-time.Second))}, "at": {store.Exact(last)}})
}
