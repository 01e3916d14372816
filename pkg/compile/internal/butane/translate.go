// Package butane is the only place that imports Butane. It translates the user's
// snippets, and writes a finished config back as Butane.
package butane

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/coreos/butane/config"
	"github.com/coreos/butane/config/common"
	fcos "github.com/coreos/butane/config/fcos/v1_5"
	flatcar "github.com/coreos/butane/config/flatcar/v1_1"
	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/coreos/vcontext/report"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/compile/internal/payload"
	"github.com/parbake/parbake/pkg/diag"
)

type variant struct {
	// versions all give Ignition spec 3.4.0 or older.
	versions  []string
	translate func([]byte, common.TranslateBytesOptions) ([]byte, report.Report, error)
	shape     reflect.Type
}

var variants = map[string]variant{
	"flatcar": {
		versions:  []string{"1.0.0", "1.1.0"},
		translate: flatcar.ToIgn3_4Bytes,
		shape:     reflect.TypeFor[flatcar.Config](),
	},
	"fcos": {
		versions:  []string{"1.0.0", "1.1.0", "1.2.0", "1.3.0", "1.4.0", "1.5.0"},
		translate: fcos.ToIgn3_4Bytes,
		shape:     reflect.TypeFor[fcos.Config](),
	},
}

// Translate turns a snippet into Ignition. One with no variant is read as the system's
// own. Butane's warnings are errors, as under --strict: each is a mistake that boots.
func Translate(doc *yamldoc.Value, text []byte, system *platform.Facts, filesDir string) (types.Config, diag.List) {
	own := variants[system.ButaneVariant]
	translate := own.translate
	if doc.Field("variant").IsSet() || doc.Field("version").IsSet() {
		if problems := checkVariant(doc, system); problems.HasErrors() {
			return types.Config{}, problems
		}
		translate = config.TranslateBytes
	}

	var options common.TranslateBytesOptions
	options.FilesDir = filesDir
	options.NoResourceAutoCompression = true
	ignition, found, err := translate(text, options)
	problems := problemsOf(found, doc, own.shape)
	if _, explained := errors.AsType[common.ErrUnmarshal](err); err != nil && (explained || len(problems) == 0) {
		problems = append(problems, yamldoc.SyntaxProblems(doc.Pos().File, text, err)...)
	}
	if problems.HasErrors() {
		return types.Config{}, problems
	}
	translated, err := asNewestSpec(ignition)
	if err != nil {
		problems.Errorf(doc.Pos(), "", "Ignition refuses this snippet: %v", err)
	}
	for _, resource := range resourcesOf(&translated) {
		payload.Compress(resource)
	}
	return translated, problems
}

// resourcesOf returns all in a config that can have contents.
func resourcesOf(config *types.Config) (all []*types.Resource) {
	add := func(list []types.Resource) {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	add(config.Ignition.Config.Merge)
	add(config.Ignition.Security.TLS.CertificateAuthorities)
	for i := range config.Storage.Luks {
		all = append(all, &config.Storage.Luks[i].KeyFile)
	}
	for i := range config.Storage.Files {
		file := &config.Storage.Files[i]
		all = append(all, &file.Contents)
		add(file.Append)
	}
	return all
}

func checkVariant(doc *yamldoc.Value, system *platform.Facts) (problems diag.List) {
	named, version := doc.Field("variant"), doc.Field("version")
	if !named.IsSet() || named.Text != system.ButaneVariant {
		problems.Errorf(doc.Nearest("variant").Pos(), "variant", "this snippet is merged into a %s node; "+
			`write "variant: %s", or remove variant and version so that it suits both systems`,
			system.Title, system.ButaneVariant)
	} else if !version.IsSet() || !slices.Contains(variants[system.ButaneVariant].versions, version.Text) {
		problems.Errorf(doc.Nearest("version").Pos(), "version",
			"parbake writes Ignition spec 3.4.0, the newest that Flatcar LTS and Matchbox read; "+
				`write "version: %s"`, system.ButaneVersion)
	}
	return problems
}

// asNewestSpec reads Butane's output. Butane has run the validator of its spec, so only an older one needs more.
func asNewestSpec(ignition []byte) (types.Config, error) {
	var config types.Config
	if err := json.Unmarshal(ignition, &config); err == nil && config.Ignition.Version == types.MaxVersion.String() {
		return config, nil
	}
	config, _, err := v3_4.ParseCompatibleVersion(ignition)
	return config, err
}

// problemsOf keeps one problem for each place. A decimal mode, for one, draws a second remark on its sticky bit.
func problemsOf(found report.Report, doc *yamldoc.Value, shape reflect.Type) (problems diag.List) {
	seen := map[diag.Position]bool{}
	for _, entry := range found.Entries {
		if p := problemOf(entry, doc, shape); !seen[p.Position] {
			seen[p.Position] = true
			problems = append(problems, p)
		}
	}
	return problems
}

func problemOf(entry report.Entry, doc *yamldoc.Value, shape reflect.Type) diag.Problem {
	steps := make([]string, len(entry.Context.Path))
	for i, step := range entry.Context.Path {
		steps[i] = fmt.Sprint(step)
	}
	v := doc.Nearest(strings.Join(steps, "."))
	p := diag.Problem{Position: v.Pos(), Severity: diag.Error, Key: v.Path, Message: entry.Message}
	switch message := strings.ToLower(entry.Message); {
	case strings.HasPrefix(message, "unused key") && len(steps) > 0:
		return yamldoc.UnknownKey(v, keysAt(shape, steps[:len(steps)-1]))
	case entry.Message == common.ErrDecimalMode.Error():
		decimal, _ := strconv.Atoi(v.Text)
		p.Message = fmt.Sprintf("mode %s is decimal (octal %o); write 0%[1]s", v.Text, decimal)
	case strings.Contains(message, "no such file"), entry.Message == common.ErrFilesDirEscape.Error():
		p.Message += "; local paths are relative to the cluster file, and stay within its folder"
	}
	return p
}

// keysAt lists the keys that Butane knows at a place in its schema.
func keysAt(t reflect.Type, steps []string) []string {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		if t.Kind() == reflect.Slice && len(steps) > 0 {
			steps = steps[1:]
		}
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	var keys []string
	for _, field := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if len(steps) > 0 && key == steps[0] {
			return keysAt(field.Type, steps[1:])
		} else if key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// Strict is what the butane command does under --strict.
func Strict(text []byte) ([]byte, error) {
	ignition, found, err := config.TranslateBytes(text, common.TranslateBytesOptions{})
	if len(found.Entries) > 0 {
		return nil, errors.New(found.String())
	}
	return ignition, err
}
