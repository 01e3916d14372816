package containers

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/containerd"
	"github.com/parbake/parbake/pkg/compile/internal/containerd/config"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

func checkSharedLogins(c *merged.Config) {
	if len(c.Cluster.Artifacts.Registries) < 2 {
		return
	}
	for name, displaced := range containerd.DisplacedLogins(c.Plan) {
		at := c.AtSetting("artifacts.registries." + name + ".username")
		switch {
		case c.Node.RunsDocker():
			c.Report(rule.RegistrySharedLogin, at,
				"Docker keeps one login for %s, and would use that of %s; give both registries the same login",
				displaced.Host, displaced.By)
		case c.Node.RunsKubelet():
			c.Report(rule.RegistrySharedLogin.AsNote(), at,
				"%s has another login for %s, so containerd sends this one as a Basic header; "+
					"if the mirror takes only tokens, give both registries the same login",
				displaced.By, displaced.Host)
		}
	}
}

var logins = config.CRI("registry", "configs", config.Any, "auth")

// checkRegistrySettings finds a config with which containerd would pass over the mirrors or the logins.
func (d daemon) checkRegistrySettings() {
	s, isSet := d.get(config.ConfigPath)
	dirs, _ := s.Value.(string)
	isHostsDir := func(dir string) bool { return path.Clean(dir) == containerd.HostsDir }
	files := d.TextsUnder(containerd.HostsDir + "/")
	if len(files) > 0 && !slices.ContainsFunc(filepath.SplitList(dirs), isHostsDir) {
		reader, remedy := "containerd", fmt.Sprintf("set %s = %q", d.spell(config.ConfigPath), containerd.HostsDir)
		switch {
		case !isSet:
			reader = "containerd before 2.2"
		case s.IsImplied:
			remedy = "this setting rules out config_path, so move it to artifacts.registries of the cluster file"
		}
		d.Report(rule.RegistrySettingsLost, d.at(s), "%s would not read %s; %s", reader, files[0].Path, remedy)
		return
	}
	if _, hasLogins := d.first(logins); hasLogins {
		return
	}
	for _, registry := range d.Cluster.Artifacts.Registries {
		if registry.Username.IsSet() {
			d.Report(rule.RegistrySettingsLost, d.at(config.Placed{}),
				"this file takes the place of the one with the logins of artifacts.registries, "+
					"so containerd would pull without them; put your settings in %s instead", containerd.DropInDir)
			return
		}
	}
}
