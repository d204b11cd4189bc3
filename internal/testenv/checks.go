package testenv

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Checks is a test with the two checks that most fixtures need.
type Checks struct{ *testing.T }

// Must ends the test on an error.
func (c Checks) Must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// Equal ends the test unless got is want.
func (c Checks) Equal(what string, got, want any) {
	c.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		c.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// WantPhrases fails the test unless text holds each phrase, and none of those
// that begin with "NOT ".
func WantPhrases(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if absent, negated := strings.CutPrefix(phrase, "NOT "); strings.Contains(text, absent) == negated {
			t.Errorf("want %q in\n%s", phrase, text)
		}
	}
}
