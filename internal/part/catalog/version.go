package catalog

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
)

// Version is a release of a component.
type Version struct {
	Major, Minor, Patch int

	minorOnly bool
}

// Release returns the version with those numbers.
func Release(major, minor, patch int) Version {
	return Version{Major: major, Minor: minor, Patch: patch}
}

var versionPattern = regexp.MustCompile(`^[vV]?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?$`)

// UnmarshalText reads 1.34.3, v1.34.3 or 1.34.
func (v *Version) UnmarshalText(text []byte) error {
	parts := versionPattern.FindStringSubmatch(string(text))
	if parts == nil {
		return fmt.Errorf("%q is not a version; write it like 1.34.3", text)
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // a missing patch is 0
		return n
	}
	*v = Release(number(parts[1]), number(parts[2]), number(parts[3]))
	v.minorOnly = parts[3] == ""
	return nil
}

// MarshalText writes the version without a leading v.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// String gives the version without a leading v.
func (v Version) String() string {
	if v.minorOnly {
		return v.Series()
	}
	return v.Series() + "." + strconv.Itoa(v.Patch)
}

// Tag gives the version as its publisher tags it, such as v1.34.3.
func (v Version) Tag() string { return "v" + v.String() }

// Series gives the major and minor numbers, such as 1.34.
func (v Version) Series() string { return strconv.Itoa(v.Major) + "." + strconv.Itoa(v.Minor) }

// MinorOnly reports whether the version was written without a patch.
func (v Version) MinorOnly() bool { return v.minorOnly }

// Compare orders versions from old to new.
func (v Version) Compare(other Version) int {
	return cmp.Or(
		cmp.Compare(v.Major, other.Major),
		cmp.Compare(v.Minor, other.Minor),
		cmp.Compare(v.Patch, other.Patch),
	)
}

// Before reports whether v is older than other.
func (v Version) Before(other Version) bool { return v.Compare(other) < 0 }
