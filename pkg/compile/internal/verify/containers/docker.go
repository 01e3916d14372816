package containers

import (
	"cmp"
	"os"
	"regexp"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

const dockerService = entry.UnitDir + "docker.service"

func checkDocker(c *merged.Config) {
	if !c.FromSnippet(dockerService) && !c.FromSnippet(daemonConfig) {
		return
	}
	unit := readDockerUnit(c)
	checkBridgeFlags(c, unit)
	checkDaemonConfig(c, unit)
}

// A dockerUnit is how docker.service starts dockerd, with all its drop-ins.
type dockerUnit struct {
	command   string
	commandIn *entry.Text
	variables map[string]variable
	// readsOtherEnvironment is set if a snippet adds a file that may give the variables other values.
	readsOtherEnvironment bool
}

type variable struct {
	value string
	// in is nil for a variable of the system's own unit.
	in *entry.Text
}

func readDockerUnit(c *merged.Config) dockerUnit {
	unit := dockerUnit{variables: map[string]variable{}}
	assign := func(assignments []string, in *entry.Text) {
		for _, assignment := range assignments {
			name, value, _ := strings.Cut(assignment, "=")
			unit.variables[name] = variable{value, in}
		}
	}
	assign(c.OS.DockerdEnvironment, nil)
	for _, file := range c.TextsUnder(dockerService) {
		options, _ := file.Options() // the checks of units report the error
		for _, o := range options {
			switch {
			case o.Name == "ExecStart":
				unit.command, unit.commandIn = o.Value, file
			case o.Name == "Environment" && o.Value == "":
				clear(unit.variables)
			case o.Name == "Environment":
				assign(quotedWords(o.Value), file)
			case o.Name == "EnvironmentFile" && c.FromSnippet(file.Path):
				unit.readsOtherEnvironment = true
			}
		}
	}
	return unit
}

var (
	quotedWord = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"'])+`)
	unquoter   = strings.NewReplacer(`"`, "", `'`, "")
)

func quotedWords(line string) []string {
	words := quotedWord.FindAllString(line, -1)
	for i, word := range words {
		words[i] = unquoter.Replace(word)
	}
	return words
}

// keysOfFlags has the flags whose keys in daemon.json are spelt otherwise, from cmd/dockerd in Docker 28.5.2.
// Runtimes are missing, since they may be given in both places.
var keysOfFlags = map[string]string{
	"H": "hosts", "host": "hosts", "D": "debug", "G": "group", "l": "log-level", "s": "storage-driver",
	"registry-mirror": "registry-mirrors", "insecure-registry": "insecure-registries", "label": "labels",
	"log-opt": "log-opts", "exec-opt": "exec-opts", "storage-opt": "storage-opts", "dns-opt": "dns-opts",
	"default-ulimit": "default-ulimits", "default-address-pool": "default-address-pools",
	"authorization-plugin": "authorization-plugins",
}

// flagsByKey returns dockerd's flags by the keys of daemon.json that it refuses beside them.
func (u dockerUnit) flagsByKey() map[string]string {
	flags := map[string]string{}
	command := os.Expand(u.command, func(name string) string { return u.variables[name].value })
	for _, word := range quotedWords(command) {
		if flag, _, _ := strings.Cut(word, "="); strings.HasPrefix(flag, "-") {
			name := strings.TrimLeft(flag, "-")
			flags[cmp.Or(keysOfFlags[name], name)] = flag
		}
	}
	return flags
}

// checkBridgeFlags finds a drop-in that takes Docker off the flannel lease, or tries to.
func checkBridgeFlags(c *merged.Config, unit dockerUnit) {
	if in := unit.commandIn; in != nil && !strings.Contains(unit.command, "FLANNEL_SUBNET") {
		c.Report(rule.DockerBridge, c.AtLine(in, lineAt(in.Contents, strings.LastIndex(in.Contents, "ExecStart="))),
			"this ExecStart drops the flannel subnet, so containers would get 172.17.0.0/16; "+
				"keep --bip=${FLANNEL_SUBNET} --mtu=${FLANNEL_MTU} --ip-masq=false in it, or put options in %s",
			daemonConfig)
		return
	}
	for name, v := range unit.variables {
		for word := range strings.FieldsSeq(v.value) {
			if flag, _, _ := strings.Cut(word, "="); flag == "--bip" || flag == "--mtu" {
				c.Report(rule.DockerBridge.WarningIf(true), c.AtLine(v.in, lineWith(v.in, flag)),
					"the %s in %s would have no effect, since Docker gets it from the flannel lease; remove it",
					flag, name)
			}
		}
	}
}
