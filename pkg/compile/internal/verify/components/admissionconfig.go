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
		c.Report(r, c.AtLine(text, plugin.Path.Line),
			"the pod of kube-apiserver does not mount %s, so it would exit; put both files into one folder "+
				"below /etc/kubernetes, such as /etc/kubernetes/admission, which parbake then mounts", file)
	} else if !mayExist(c, file) {
		c.Report(rule.SettingFileMissing, c.AtLine(text, plugin.Path.Line),
			"nothing writes %s, so kube-apiserver cannot start; write it with a snippet", file)
	}
}
