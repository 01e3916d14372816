package components

import (
	"path"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/controlplane"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
	"github.com/parbake/parbake/pkg/diag"
)

// admissionConfig is what the checks need of an AdmissionConfiguration.
type admissionConfig struct {
	Kind    string         `yaml:"kind"`
	Plugins []pluginConfig `yaml:"plugins"`
}

type pluginConfig struct {
	Name          string    `yaml:"name"`
	Path          yaml.Node `yaml:"path"`
	Configuration any       `yaml:"configuration"`
}

var readAdmissionConfig = entry.Reader(func(contents string) (config admissionConfig) {
	if yaml.Unmarshal([]byte(contents), &config) != nil {
		return admissionConfig{}
	}
	return config
})

// checkAdmissionConfig looks for the configuration of each plugin that is enabled by name.
func checkAdmissionConfig(c *merged.Config) {
	flags := podflags.APIServer(c.Cluster)
	text := c.TextAt(flags.Get(admissionConfigFlag).Value)
	if text == nil || readAdmissionConfig(text).Kind != "AdmissionConfiguration" {
		return
	}
	r := rule.AdmissionPluginConfig.WarningIf(c.MergesAtBoot())
	plugins := readAdmissionConfig(text).Plugins
	// PodSecurity is on by default, and is what most such files are for.
	enabled := flags.List(podflags.EnablePlugins)
	if !slices.Contains(slices.Concat(enabled, flags.List(podflags.DisablePlugins)), "PodSecurity") {
		enabled = append(enabled, "PodSecurity")
	}
	for _, name := range enabled {
		i := slices.IndexFunc(plugins, func(plugin pluginConfig) bool { return plugin.Name == name })
		switch {
		case i >= 0 && plugins[i].Configuration == nil && plugins[i].Path.Value != "":
			checkPluginFile(c, r, text, plugins[i])
		case i < 0 && slices.Contains(configuredPlugins, name):
			key := flags.Get(podflags.EnablePlugins).Key
			c.Report(r, merged.Place{Position: c.Cluster.Source(key), Key: key},
				"%s has no configuration in %s, so kube-apiserver would exit; add it to the plugins there",
				name, text.Path)
		}
	}
}

func checkPluginFile(c *merged.Config, r rule.Rule, text *entry.Text, plugin pluginConfig) {
	file := path.Clean(plugin.Path.Value)
	if !path.IsAbs(file) {
		file = path.Join(path.Dir(text.Path), file)
	}
	if mounted, _ := controlplane.APIServer(c.Cluster).Mount(file); !mounted {
		c.Report(r, lineOf(c, text, plugin.Path.Line),
			"the pod of kube-apiserver does not mount %s, so it would exit; list it in kubernetes.files.apiServer, "+
				"or put both files into one folder below /etc/kubernetes, which parbake then mounts", file)
	} else if !mayExist(c, file) {
		c.Report(rule.SettingFileMissing, lineOf(c, text, plugin.Path.Line),
			"nothing writes %s, so kube-apiserver cannot start; list it in kubernetes.files.apiServer", file)
	}
}

// lineOf is AtLine for a text that may also come from kubernetes.files.
func lineOf(c *merged.Config, text *entry.Text, line int) merged.Place {
	for _, file := range c.Cluster.Kubernetes.Files.All() {
		switch {
		case file.Path != text.Path || c.FromSnippet(text.Path):
		case file.Source.IsDeferred():
			return merged.Place{Position: c.Cluster.Source(file.Key), Key: file.Key}
		default:
			at := diag.Position{File: c.Cluster.Resolve(file.Source.Path), Line: line, Column: 1}
			return merged.Place{Position: at}
		}
	}
	return c.AtLine(text, line)
}
