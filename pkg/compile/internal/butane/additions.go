package butane

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

// An addition is a key or a value that Butane has gained since its last version for Ignition spec 3.4.0.
type addition struct {
	// path has a * for each element of a list.
	path string
	// is picks the new values of an old key.
	is func(*yamldoc.Value) bool
	// fcos and flatcar are the versions that brought it.
	fcos, flatcar string
	// obstacle is why parbake cannot write it, and the remedy. If it is empty, parbake can.
	obstacle string
}

// The versions that more than one addition names.
const (
	fcos16    = "1.6.0"
	fcos17    = "1.7.0"
	fcos18    = "1.8.0-experimental"
	flatcar12 = "1.2.0-experimental"
)

const (
	ourSpec    = ", while parbake writes 3.4.0, the newest that Flatcar LTS and Matchbox read; "
	onlyS390x  = "is only for s390x, which parbake does not build for; "
	byTmpfiles = "needs Ignition spec 3.6.0" + ourSpec +
		"set the setuid, setgid or sticky bit with a line of tmpfiles.d"
)

// additions is the whole difference between Butane 0.29.0's newest versions and those for spec 3.4.0.
// Sources: its base/, config/fcos/ and config/flatcar/, and Ignition's config/v3_*/types.
var additions = []addition{
	{path: "boot_device.layout", is: isS390x, fcos: fcos16, obstacle: onlyS390x + "write x86_64 or aarch64"},
	{path: "boot_device.luks.device", fcos: fcos16, obstacle: onlyS390x + "remove it"},
	{path: "boot_device.luks.cex", fcos: fcos16, obstacle: "needs Ignition spec 3.5.0" + ourSpec + "use tpm2 or tang"},
	{path: "storage.luks.*.cex", fcos: fcos16, obstacle: "needs Ignition spec 3.5.0" + ourSpec + "use clevis"},

	{path: "storage.luks.*.clevis", flatcar: flatcar12},
	{
		path: "storage.luks.*.clevis.custom.pin", is: isNewPin, fcos: fcos17, flatcar: flatcar12,
		obstacle: "needs Ignition spec 3.6.0" + ourSpec + "use tpm2, tang or sss",
	},

	{path: "storage.files.*.mode", is: hasSpecialBits, fcos: fcos17, flatcar: flatcar12, obstacle: byTmpfiles},
	{path: "storage.directories.*.mode", is: hasSpecialBits, fcos: fcos17, flatcar: flatcar12, obstacle: byTmpfiles},
	{path: "storage.trees.*.file_mode", is: hasSpecialBits, fcos: fcos17, flatcar: flatcar12, obstacle: byTmpfiles},
	{path: "storage.trees.*.dir_mode", is: hasSpecialBits, fcos: fcos17, flatcar: flatcar12, obstacle: byTmpfiles},
	{path: "storage.trees.*.user", fcos: fcos17, flatcar: flatcar12},
	{path: "storage.trees.*.group", fcos: fcos17, flatcar: flatcar12},
	{path: "storage.trees.*.file_mode", fcos: fcos17, flatcar: flatcar12},
	{path: "storage.trees.*.dir_mode", fcos: fcos17, flatcar: flatcar12},

	{
		path: "storage.filesystems.*.format", is: isVirtiofs, fcos: fcos18, flatcar: flatcar12,
		obstacle: "needs Ignition spec 3.7.0" + ourSpec + "write a mount unit with Type=virtiofs",
	},
	{
		path: "systemd.quadlets", fcos: fcos18, flatcar: flatcar12,
		obstacle: "may still change; write each quadlet as a file in /etc/containers/systemd",
	},
}

func isS390x(v *yamldoc.Value) bool    { return strings.HasPrefix(v.Text, "s390x") }
func isVirtiofs(v *yamldoc.Value) bool { return v.Text == "virtiofs" }

func isNewPin(v *yamldoc.Value) bool {
	return !slices.Contains([]string{"", "tpm2", "tang", "sss"}, v.Text)
}

// hasSpecialBits leaves out a mode such as 644, which has the sticky bit only because it lacks its leading zero.
func hasSpecialBits(v *yamldoc.Value) bool {
	mode, ok := modeOf(v)
	return ok && mode <= 0o7777 && mode&0o7000 != 0 && !isDecimal(mode)
}

// checkAdditions names each addition that parbake cannot write, or that is newer than the snippet says it is.
func (d dialect) checkAdditions(doc *yamldoc.Value) (problems diag.List) {
	for _, a := range additions {
		since := a.fcos
		if d.name == "flatcar" {
			since = a.flatcar
		}
		if since == "" {
			continue
		}
		for _, v := range valuesAt(doc, a.path) {
			if p, refused := d.refuse(a, since, v); refused {
				problems = append(problems, p)
			}
		}
	}
	return problems
}

func (d dialect) refuse(a addition, since string, v *yamldoc.Value) (p diag.Problem, refused bool) {
	p = diag.Problem{Position: v.KeyPos(), Severity: diag.Error, Key: v.Path}
	subject := v.Name
	if a.is != nil {
		if !a.is(v) {
			return p, false
		}
		p.Position, subject = v.Pos(), v.Name+" "+v.Text
	}
	if a.obstacle != "" {
		p.Message = fmt.Sprintf("%s came with %s %s, and %s", subject, d.name, since, a.obstacle)
		return p, true
	}
	p.Message = fmt.Sprintf(`%s came with %s %s; write "version: %[3]s"`, subject, d.name, since)
	needed, _, _ := parseVersion(since)
	return p, d.version < needed
}

// valuesAt returns what is set at a path of the table.
func valuesAt(v *yamldoc.Value, path string) (values []*yamldoc.Value) {
	if !v.IsSet() || v.Kind != yamldoc.Scalar && len(v.Items) == 0 {
		return nil
	}
	if path == "" {
		return []*yamldoc.Value{v}
	}
	step, rest, _ := strings.Cut(path, ".")
	if step != "*" {
		return valuesAt(v.Field(step), rest)
	}
	for _, element := range v.Items {
		values = append(values, valuesAt(element, rest)...)
	}
	return values
}
