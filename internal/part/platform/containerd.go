package platform

import (
	"strconv"
	"strings"
)

// firstFlatcarWithContainerd2 is from data/releases in Flatcar's website: 4230 has 1.7.23, and 4284 has 2.0.1.
const firstFlatcarWithContainerd2 = 4284

// HasContainerd1 reports whether a release has containerd 1.7 rather than 2. Either argument may be empty.
func (f *Facts) HasContainerd1(channel, version string) bool {
	if f.ButaneVariant != "flatcar" {
		return false
	}
	major, _, _ := strings.Cut(version, ".")
	if number, err := strconv.Atoi(major); err == nil {
		return number < firstFlatcarWithContainerd2
	}
	return channel == "lts"
}
