package yamldoc

import (
	"strconv"

	"github.com/parbake/parbake/pkg/diag"
)

// CheckVersion refuses a document of another format version. It comes before any
// other check, since a newer format's keys would only be reported as unknown.
func CheckVersion(doc *Value, what string, supported int) diag.List {
	var problems diag.List
	if doc.Kind != Map {
		problems.Errorf(doc.Pos(), "",
			"expected a %s, which starts with \"version: %d\", and found %s", what, supported, doc.Kind)
		return problems
	}
	v := doc.Field("version")
	if !v.IsSet() {
		problems.Errorf(doc.Pos(), "", "the %s has no version; add \"version: %d\"", what, supported)
		return problems
	}
	number, _ := strconv.Atoi(v.Text)
	switch {
	case number > supported:
		problems.Errorf(v.Pos(), v.Path,
			"this %s is version %d, and this parbake reads version %d; use a newer parbake", what, number, supported)
	case number != supported:
		problems.Errorf(v.Pos(), v.Path, "%q is not a version of the %s; write %d", v.Text, what, supported)
	}
	return problems
}
