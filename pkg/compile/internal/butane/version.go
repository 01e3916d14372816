package butane

import (
	"reflect"
	"strconv"
	"strings"

	base "github.com/coreos/butane/base/v0_5"
	"github.com/coreos/butane/config"
	"github.com/coreos/butane/config/common"
	fcos "github.com/coreos/butane/config/fcos/v1_5"
	"github.com/coreos/butane/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/coreos/vcontext/report"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

type translator func([]byte, common.TranslateBytesOptions) ([]byte, report.Report, error)

// A variant is Butane's dialect for one system.
type variant struct {
	// last is the minor of the last version that gives Ignition spec 3.4.0, and known that of the newest
	// whose source has been read for the table of additions.
	last, known minor
	// translate reads the later versions. They mean the same as the last one, but for the additions.
	translate translator
	shape     reflect.Type
}

var variants = map[string]variant{
	"flatcar": {last: 1, known: 2, translate: translateFlatcar, shape: reflect.TypeFor[flatcarConfig]()},
	"fcos":    {last: 5, known: 8, translate: fcos.ToIgn3_4Bytes, shape: reflect.TypeFor[fcos.Config]()},
}

// A minor is the N of 1.N.0, which is all that tells Butane's versions apart.
type minor int

func parseVersion(version string) (n minor, experimental, ok bool) {
	version, experimental = strings.CutSuffix(version, "-experimental")
	number, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(version, "1."), ".0"))
	return minor(number), experimental, err == nil && number >= 0 && version == "1."+strconv.Itoa(number)+".0"
}

// A dialect is how one snippet is read.
type dialect struct {
	variant
	name string
	// version is the newest known one for a snippet that states none.
	version minor
	stated  bool
}

func dialectOf(doc *yamldoc.Value, system *platform.Facts) (d dialect, problems diag.List) {
	d = dialect{variant: variants[system.ButaneVariant], name: system.ButaneVariant}
	named, version := doc.Field("variant"), doc.Field("version")
	if !named.IsSet() && !version.IsSet() {
		d.version = d.known
		return d, nil
	}
	if !named.IsSet() || named.Text != d.name {
		problems.Errorf(doc.Nearest("variant").Pos(), "variant", "this snippet is merged into a %s node; "+
			`write "variant: %s", or remove variant and version so that it suits both systems`, system.Title, d.name)
		return d, problems
	}
	if !version.IsSet() {
		problems.Errorf(doc.Pos(), "version", `a variant needs a version; write "version: %s"`, system.ButaneVersion)
		return d, problems
	}
	n, experimental, ok := parseVersion(version.Text)
	if !ok || experimental && n <= d.last {
		problems.Errorf(version.Pos(), "version", `%q is not a version of the variant %s; write "version: %s"`,
			version.Text, d.name, system.ButaneVersion)
	}
	d.version, d.stated = n, true
	if n <= d.last {
		d.translate = config.TranslateBytes
	}
	return d, problems
}

// checkMirrorLayout keeps a demand of fcos 1.7.0. The earlier versions take x86_64 for granted.
func (d dialect) checkMirrorLayout(doc *yamldoc.Value) (problems diag.List) {
	mirror := doc.Get("boot_device.mirror")
	demanded := d.name == "fcos" && d.stated && d.version >= 7
	if demanded && len(mirror.Field("devices").Elements()) > 0 && !doc.Get("boot_device.layout").IsSet() {
		problems.Errorf(mirror.KeyPos(), mirror.Path,
			`from version 1.7.0 on, a mirror needs boot_device.layout; add "layout: x86_64" or "layout: aarch64"`)
	}
	return problems
}

// flatcarConfig is flatcar 1.1.0 without its ban on Clevis, which 1.2.0 lifts and which spec 3.4.0 can express.
type flatcarConfig struct {
	base.Config `yaml:",inline"`
}

// FieldFilters tells Butane that no field is banned.
func (flatcarConfig) FieldFilters() *util.FieldFilters { return nil }

// ToIgn3_4 is called by Butane, by its name.
func (c flatcarConfig) ToIgn3_4(options common.TranslateOptions) (types.Config, report.Report, error) {
	translated, found, err := util.Translate(c, "ToIgn3_4Unvalidated", options)
	return translated.(types.Config), found, err
}

func translateFlatcar(text []byte, options common.TranslateBytesOptions) ([]byte, report.Report, error) {
	return util.TranslateBytes(text, &flatcarConfig{}, "ToIgn3_4", options)
}
