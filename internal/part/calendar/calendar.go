// Package calendar checks a schedule that a systemd timer will read. A timer whose schedule is wrong never runs.
//
// The grammar is that of "Calendar Events" in systemd.time(7), and the limits are those of src/shared/calendarspec.c.
package calendar

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

var shorthands = []string{
	"minutely", "hourly", "daily", "weekly", "monthly", "quarterly", "semiannually", "yearly", "annually",
}

// Check returns what is wrong with a value of OnCalendar, which is [WEEKDAYS] [DATE] [TIME] [ZONE] or a shorthand.
// The schedule must recur for ever, so it may name no year.
func Check(schedule string, isTimezone func(string) bool) error {
	words := strings.Fields(schedule)
	if last := len(words) - 1; last > 0 && (strings.EqualFold(words[last], "UTC") || isTimezone(words[last])) {
		words = words[:last]
	}
	switch {
	case len(words) == 0:
		return errors.New("it is empty")
	case len(words) >= 5 || strings.HasPrefix(words[0], "@"):
		return errors.New("it looks like a line of a crontab")
	case len(words) == 1 && slices.Contains(shorthands, strings.ToLower(words[0])):
		return nil
	}

	for _, part := range []struct {
		fits  func(string) bool
		check func(string) error
	}{
		{startsWithWeekday, checkWeekdays},
		{isDate, checkDate},
		{isTime, checkTime},
	} {
		if len(words) > 0 && part.fits(words[0]) {
			if err := part.check(words[0]); err != nil {
				return err
			}
			words = words[1:]
		}
	}
	if len(words) > 0 {
		return fmt.Errorf("systemd reads weekdays, a date, a time and a time zone, and cannot place %q", words[0])
	}
	return nil
}

func isDate(word string) bool { return strings.ContainsAny(word, "-~") && !isTime(word) }

func isTime(word string) bool { return strings.Contains(word, ":") }

func startsWithWeekday(word string) bool { return len(word) >= 3 && weekday(word[:3]) > 0 }

// weekday counts from Monday as 1. It is 0 for any other word.
func weekday(word string) int {
	for number := 1; number <= 7; number++ {
		name := time.Weekday(number % 7).String()
		if strings.EqualFold(word, name) || strings.EqualFold(word, name[:3]) {
			return number
		}
	}
	return 0
}

func checkWeekdays(list string) error {
	for item := range strings.SplitSeq(strings.TrimSuffix(list, ","), ",") {
		first, last, isRange := strings.Cut(strings.Replace(item, "-", "..", 1), "..")
		if !isRange {
			last = first
		}
		if weekday(first) == 0 || weekday(first) > weekday(last) {
			return fmt.Errorf("%q is no weekday, and no range within Mon..Sun", item)
		}
	}
	return nil
}

func checkDate(date string) error {
	days := dayField
	cut := strings.LastIndexAny(date, "-~")
	if date[cut] == '~' {
		days = dayFromEndField
	}
	month := date[:cut]
	if year, rest, hasYear := strings.Cut(month, "-"); hasYear {
		if year != "*" {
			return errors.New("it names a year, and so would end")
		}
		month = rest
	}

	monthNumbers, err := monthField.read(month)
	if err != nil {
		return err
	}
	dayNumbers, err := days.read(date[cut+1:])
	if err != nil {
		return err
	}
	const leapYear = 2000
	hasTheDay := func(month int) bool {
		return slices.Min(dayNumbers) <= time.Date(leapYear, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day()
	}
	if !slices.ContainsFunc(monthNumbers, hasTheDay) {
		return fmt.Errorf("the date %s never comes", date)
	}
	return nil
}

func checkTime(clock string) error {
	for i, text := range strings.SplitN(clock, ":", len(timeFields)) {
		if _, err := timeFields[i].read(text); err != nil {
			return err
		}
	}
	return nil
}
