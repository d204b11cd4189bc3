package store

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"

	"github.com/kollect/kollect/internal/store/backend"
)

var (
	// dayAndClock matches a day, a time of day, or both, and then perhaps a zone.
	dayAndClock = regexp.MustCompile(`^(TODAY|YESTERDAY|\d{4}-\d\d-\d\d)?[T ]?(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)? ?(Z|UTC|[-+]\d\d:\d\d)?$`)
	bareDate    = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
)

// ParseTime reads RFC 3339, an age such as 36h or 7d, now, and times as people
// say them: 14:05, yesterday, yesterday 14:05 and 2026-03-01 14:05. Those are in
// the zone of now, unless they name one. A bare date is 00:00 UTC, so that it
// means the same to everyone.
func ParseTime(text string, now time.Time) (time.Time, error) {
	at, err := parseTime(text, now)
	if err != nil {
		return time.Time{}, fmt.Errorf("%.60q is not a time: %w", text, err)
	}
	if at.IsZero() { // which elsewhere stands for the present
		at = at.Add(time.Second)
	}
	return at.UTC(), nil
}

// AssumedZone returns the zone that ParseTime takes for a text which names none,
// or nil if the text needs none.
func AssumedZone(text string, now time.Time) *time.Location {
	text = tidyTime(text)
	parts := dayAndClock.FindStringSubmatch(text)
	switch {
	case parts == nil || parts[3] != "":
		return nil
	case bareDate.MatchString(text):
		return time.UTC
	}
	return now.Location()
}

func tidyTime(text string) string { return strings.ToUpper(strings.Join(strings.Fields(text), " ")) }

func parseTime(text string, now time.Time) (time.Time, error) {
	if age, err := ParseAge(strings.TrimSuffix(strings.TrimSpace(text), " ago")); err == nil {
		return now.Add(-age), nil
	}
	text = tidyTime(text)
	if text == "NOW" {
		return now, nil
	}
	parts := dayAndClock.FindStringSubmatch(text)
	if parts == nil || parts[1]+parts[2] == "" {
		return time.Time{}, errors.New("write 14:05, yesterday, 2026-03-01, 2026-03-01 14:05, 2026-03-01T14:05:00Z, or an age such as 24h or 7d")
	}
	zone := AssumedZone(text, now)
	if zone == nil {
		named, err := time.ParseInLocation("Z07:00", strings.Replace(parts[3], "UTC", "Z", 1), time.UTC)
		if err != nil {
			return time.Time{}, errors.New("the zone is out of range")
		}
		zone = named.Location()
	}
	return parseDayAndClock(parts[1], parts[2], now.In(zone))
}

func parseDayAndClock(day, clock string, now time.Time) (time.Time, error) {
	date := day
	switch day {
	case "", "TODAY":
		date = now.Format(time.DateOnly)
	case "YESTERDAY":
		date = now.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	switch strings.Count(clock, ":") {
	case 0:
		clock = "00:00:00"
	case 1:
		clock += ":00"
	}
	at, err := time.ParseInLocation(time.DateTime, date+" "+clock, now.Location())
	if failure, failed := errors.AsType[*time.ParseError](err); failed {
		return at, errors.New(strings.TrimPrefix(failure.Message, ": "))
	}
	// Just after midnight, 23:50 is ten minutes ago.
	if day == "" && at.After(now) {
		return parseDayAndClock("YESTERDAY", clock, now)
	}
	return at, nil
}

// ParseAge reads a length of time such as 15m, 36h or 1w2d.
func ParseAge(text string) (time.Duration, error) {
	age, err := str2duration.ParseDuration(text)
	if err != nil || age < 0 {
		return 0, fmt.Errorf("%.60q is not an age such as 15m, 24h or 7d: the units are s, m, h, d and w", text)
	}
	return age, nil
}

// Exact spells a time for programs, and so that it sorts as text.
func Exact(at time.Time) string { return backend.Spell(at) }

// Rounded spells a time for people. It rounds up to the second, so that asking
// about the printed time finds what happened at this one.
func Rounded(at time.Time) string { return roundUp(at, time.Second).Format(time.RFC3339) }

// Fine is Rounded to the millisecond, for times that follow each other closely.
func Fine(at time.Time) string {
	return roundUp(at, time.Millisecond).Format("2006-01-02T15:04:05.000Z")
}

func roundUp(at time.Time, unit time.Duration) time.Time {
	return at.Add(unit - 1).Truncate(unit).UTC()
}
