// Package butane is the only place that imports Butane. It translates the user's
// snippets, and writes a finished config back as Butane.
package butane

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/coreos/butane/config"
	"github.com/coreos/butane/config/common"
	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/compile/internal/payload"
	"github.com/parbake/parbake/pkg/diag"
)

// Translate turns a snippet into Ignition. One with no variant is read as the system's
// own. Butane's warnings are errors, as under --strict: each is a mistake that boots.
func Translate(doc *yamldoc.Value, text []byte, system *platform.Facts, filesDir string) (types.Config, diag.List) {
	d, problems := dialectOf(doc, system)
	if problems.HasErrors() {
		return types.Config{}, problems
	}

	var options common.TranslateBytesOptions
	options.FilesDir = filesDir
	options.NoResourceAutoCompression = true
	ignition, found, err := d.translate(text, options)
	trees, ofTrees := readTrees(doc)
	ofButane := d.problemsOf(found, doc)
	if _, explained := errors.AsType[common.ErrUnmarshal](err); err != nil && (explained || !found.IsFatal()) {
		ofButane = append(ofButane, yamldoc.SyntaxProblems(doc.Pos().File, text, err)...)
	}
	problems = oneForEachPlace(slices.Concat(d.checkAdditions(doc), d.checkMirrorLayout(doc), ofTrees, ofButane))
	if problems.HasErrors() {
		return types.Config{}, problems
	}

	translated, err := asNewestSpec(ignition)
	if err != nil {
		problems.Errorf(doc.Pos(), "", "Ignition refuses this snippet: %v", err)
	}
	problems = append(problems, applyTrees(trees, doc, filesDir, &translated.Storage)...)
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

// asNewestSpec reads Butane's output. Butane has run the validator of its spec, so only an older one needs more.
func asNewestSpec(ignition []byte) (types.Config, error) {
	var config types.Config
	if err := json.Unmarshal(ignition, &config); err == nil && config.Ignition.Version == types.MaxVersion.String() {
		return config, nil
	}
	config, _, err := v3_4.ParseCompatibleVersion(ignition)
	return config, err
}

// Strict is what the butane command does under --strict.
func Strict(text []byte) ([]byte, error) {
	ignition, found, err := config.TranslateBytes(text, common.TranslateBytesOptions{})
	if len(found.Entries) > 0 {
		return nil, errors.New(found.String())
	}
	return ignition, err
}
