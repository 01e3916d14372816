package etcd_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/cache"
	"github.com/parbake/parbake/internal/part/calendar"
)

// schedules has each form of each part of a schedule, right and wrong.
// It has no range of one value, such as 5..5: parbake refuses those, as an older systemd does.
func schedules() []string {
	all := []string{
		"minutely", "hourly", "Daily", "weekly", "monthly", "quarterly", "semiannually", "yearly", "annually",
		"nightly", "6h", "daily UTC", "daily Europe/Berlin", "daily Europe/Bonn", "daily 03:00", "0 3 * * *", "UTC",
		"03:00 Mon", "03:00 *-*-*", "Mon *-*-1..7 3:00:30 utc", "3", "3:", ":30", "1:2:3:4", "*-*-*-*", "*~*-1",
	}
	for days := range strings.FieldsSeq(`Mon mon MONDAY Mond Mon,Fri Mon, Mon..Fri Mon-Fri Fri..Mon Sat..Sun Sun..Mon
		Mon..Mon Mon.. Mon.Fri Mon..Wed..Fri Mon,,Fri Mon..Wed,Sat Tues`) {
		all = append(all, days, days+" 03:00")
	}
	for number := range strings.FieldsSeq(`* 0 1 007 12 13 23 24 28 29 31 32 59 60 1,2 1, ,1 *,1 */2 0/0 1/1 0/15
		1/11 1/12 0/23 0/24 7/6 7/7 1/30 1/31 0/59 0/60 1..5 5..1 1..5/2 1..5/4 1..60 1.. 1...5 x`) {
		for form := range strings.FieldsSeq("N:00 *:N *:*:N *-N-1 *-*-N *-*~N N-1 02-N *-04,06-N") {
			all = append(all, strings.Replace(form, "N", number, 1))
		}
	}
	return all
}

// parbake must take no schedule that systemd refuses or never runs, and refuse none of these that it runs.
func TestSchedulesAreJudgedAsBySystemd(t *testing.T) {
	t.Parallel()
	standIn := cache.Path("debian", "root")
	isBerlin := func(zone string) bool { return zone == "Europe/Berlin" }
	for _, schedule := range schedules() {
		out, err := exec.Command("chroot", standIn, "systemd-analyze", "calendar", "--", schedule).CombinedOutput()
		runs := err == nil && !strings.Contains(string(out), "never")
		if problem := calendar.Check(schedule, isBerlin); runs != (problem == nil) {
			t.Errorf("%s: parbake says %v, and systemd: %v\n%s", schedule, problem, err, out)
		}
	}
}
