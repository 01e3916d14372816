package calendar_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/part/calendar"
)

func isBerlin(name string) bool { return name == "Europe/Berlin" }

// e2e/etcd holds the check against systemd itself.
func TestAcceptsWhatRecurs(t *testing.T) {
	for _, schedule := range []string{
		"daily", "Hourly", "daily utc", "weekly Europe/Berlin", "03:30", "*:0/15", "*-*-* 0/6:00:00", "8..18/2:0",
		"Sun", "mon..FRI 22:00", "Saturday,Sunday *-*-1..7 4:00 UTC", "02-29", "*-*~1", "Mon *-05~07/1",
	} {
		if err := calendar.Check(schedule, isBerlin); err != nil {
			t.Errorf("%s: %v", schedule, err)
		}
	}
}

func TestSaysWhatIsWrong(t *testing.T) {
	for schedule, want := range map[string]string{
		"":                   "it is empty",
		"0 3 * * *":          "crontab",
		"@daily":             "crontab",
		"6h":                 `cannot place "6h"`,
		"daily 03:00":        `cannot place "daily"`,
		"03:00 Mon":          `cannot place "Mon"`,
		"03:00 Europe/Bonn":  `cannot place "Europe/Bonn"`,
		"*:*/15":             "*/15 would be 0/15",
		"24:00":              "the hour 24 is not within 0..23",
		"0/24:00":            "the hour 0/24 has no second value",
		"22..2:00":           "the hour 22..2 has no second value",
		"3:00pm":             `"00pm" is no minute`,
		"Fri..Mon":           "no range within Mon..Sun",
		"2030-01-01":         "names a year",
		"*-02-30":            "never comes",
		"*-04,06-31 3:00:00": "never comes",
	} {
		if err := calendar.Check(schedule, isBerlin); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", schedule, err, want)
		}
	}
}
