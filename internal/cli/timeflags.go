package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/kollect/kollect/internal/printer"
	"github.com/kollect/kollect/internal/store"
)

const timeForms = ": a `TIME` such as 14:05, yesterday, 2026-03-01, RFC 3339, or an age such as 7d"

// addTimeFlag adds a flag that leaves at zero unless it is given.
func addTimeFlag(cmd *cobra.Command, at *time.Time, name, usage string) {
	cmd.Flags().Func(name, usage+timeForms, func(text string) (err error) {
		*at, err = parseTime(cmd, text)
		return err
	})
}

// parseTime says which zone it took for a time that names none.
func parseTime(cmd *cobra.Command, text string) (time.Time, error) {
	now := time.Now()
	at, err := store.ParseTime(text, now)
	zone := store.AssumedZone(text, now)
	if err != nil || zone == nil {
		return at, err
	}
	// A bare date is in UTC, which is no news to someone whose clock is too.
	if _, offset := now.Zone(); zone != time.UTC || offset != 0 {
		messages := stderr(cmd)
		note := printer.Safe(text) + " is taken as " + at.In(zone).Format("2006-01-02 15:04:05 MST (-07:00)")
		messages.Printf("%s\n", messages.Paint(printer.Faint, note))
	}
	return at, nil
}
