package scrub

import (
	"strings"

	"github.com/kollect/kollect/internal/recent"
)

var recentTexts recent.Cache[string]

// Text hides the credentials within a string, and leaves every other byte as it
// was.
func (s *Scrubber) Text(text string) string {
	// A short text is searched sooner than it is looked up, and the user's own keys
	// would make the result another.
	if len(text) < shortestToken || len(s.extraKeys) > 0 {
		return s.search(text)
	}
	return recentTexts.Of(text, s.search)
}

// search takes its steps in order, and each reads what the one before it left.
func (s *Scrubber) search(text string) string {
	has := survey(text)
	if has == (features{}) {
		return text
	}
	if has.blank {
		text = hidePrivateKeys(text)
	}
	if has.longRun {
		text = hideTokens(text)
		text = s.hideEncoded(text)
	}
	if has.dollar {
		text = hidePasswordHashes(text)
	}
	// URLs go before settings, since a password in one may hold "=".
	if has.separator {
		text = hideInURLs(text)
	}
	if has.at {
		text = hideInAddresses(text)
	}
	if (has.separator || has.blank) && (len(s.extraKeys) > 0 || hasStem(text) || strings.Contains(text, "LoginModule")) {
		text = s.hideSettings(text)
	}
	if has.blank {
		text = hideInCommands(text)
	}
	return text
}

// features are what the steps of Text need before they can find anything. Most
// strings in a cluster have none.
type features struct {
	blank, separator, at, dollar bool
	// longRun is set by enough letters, digits and the like in a row for a token.
	longRun bool
}

const shortestToken = 14

// inTokens has the bytes of tokens and of base64.
var inTokens = func() (set [256]bool) {
	for c := range set {
		set[c] = isAlphanumeric(byte(c)) || strings.IndexByte("_-+/", byte(c)) >= 0
	}
	return set
}()

func survey(text string) (has features) {
	run := 0
	for i := range len(text) {
		c := text[i]
		if inTokens[c] {
			run++
			has.longRun = has.longRun || run >= shortestToken
			continue
		}
		run = 0
		switch c {
		case ' ', '\t', '\n':
			has.blank = true
		case '=', ':', '>', ',':
			has.separator = true
		case '@':
			has.at = true
		case '$':
			has.dollar = true
		}
	}
	return has
}

// editor replaces parts of a text, from its start to its end.
type editor struct {
	text  string
	clean []byte
	// copied is how much of the text has been passed on to clean.
	copied int
}

// hide replaces a span. One that is empty, or that begins in the last, is ignored.
func (e *editor) hide(start, end int) {
	// A reader may take the bracket of an earlier redaction for the end of a list.
	if start < end && end < len(e.text) && strings.HasSuffix(e.text[:end+1], Redacted) {
		end++
	}
	e.replace(start, end, Redacted)
}

func (e *editor) replace(start, end int, with string) {
	if start < e.copied || start >= end || e.text[start:end] == with {
		return
	}
	e.clean = append(e.clean, e.text[e.copied:start]...)
	e.clean = append(e.clean, with...)
	e.copied = end
}

func (e *editor) result() string {
	if e.clean == nil {
		return e.text
	}
	return string(append(e.clean, e.text[e.copied:]...))
}

// after returns the position after the next marker from at, or -1.
func after(text string, at int, marker string) int {
	i := strings.Index(text[at:], marker)
	if i < 0 {
		return -1
	}
	return at + i + len(marker)
}
