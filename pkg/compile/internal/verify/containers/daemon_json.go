package containers

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

const daemonConfig = "/etc/docker/daemon.json"

type daemonJSON struct {
	values map[string]any
	// keys are sorted.
	keys      []string
	fault     error
	faultLine int
}

// readDaemonJSON follows a byte order mark, and takes an empty file, as dockerd does.
var readDaemonJSON = entry.Reader(func(contents string) (file daemonJSON) {
	contents, _, file.fault = transform.String(unicode.BOMOverride(transform.Nop), contents)
	if strings.TrimSpace(contents) == "" {
		return file
	}
	file.fault = json.Unmarshal([]byte(contents), &file.values)
	if syntax, ok := errors.AsType[*json.SyntaxError](file.fault); ok {
		file.faultLine = lineAt(contents, int(syntax.Offset)-1)
	} else if file.fault != nil {
		file.fault, file.faultLine = errors.New("it does not start with {"), 1
	}
	file.keys = slices.Sorted(maps.Keys(file.values))
	return file
})

// checkDaemonConfig finds the keys of daemon.json with which dockerd would not start, or would leave the lease.
func checkDaemonConfig(c *merged.Config, unit dockerUnit) {
	source := c.TextAt(daemonConfig)
	if source == nil {
		return
	}
	file := readDaemonJSON(source)
	if file.fault != nil {
		c.Report(rule.DockerSyntax, c.AtLine(source, file.faultLine),
			"%s is not a JSON object (%v), so dockerd would not start; correct it", daemonConfig, file.fault)
		return
	}
	flags := unit.flagsByKey()
	for _, key := range file.keys {
		report := func(r rule.Rule, format string, args ...any) {
			c.Report(r, c.AtLine(source, lineWith(source, `"`+key+`"`)), format, args...)
		}
		value := file.values[key]
		wanted, isKnown := dockerKinds()[key]
		switch {
		case flags[key] != "":
			report(rule.DockerRepeatedFlag.WarningIf(unit.readsOtherEnvironment || c.MergesAtBoot()),
				"docker.service also passes the key %q as the flag %s, so dockerd would not start; remove the key",
				key, flags[key])
		case key == "bridge" && value != "":
			report(rule.DockerBridge,
				"the key \"bridge\" conflicts with flannel's --bip, so dockerd would not start; remove it")
		case key == "fixed-cidr" && value != "":
			report(rule.DockerBridge, "the key \"fixed-cidr\" conflicts with the subnet that flannel leases, "+
				"so containers would get no address; remove it")
		case key == "live-restore" && value == true:
			report(rule.DockerLiveRestore, "with live-restore, running containers keep Docker on its old subnet "+
				"when the flannel lease changes; remove it")
		case isKnown && !fitsJSON(wanted, value):
			report(rule.DockerType.WarningIf(c.MergesAtBoot()),
				"the key %q takes %s, and dockerd would not start; correct the value", key, wanted)
		case key == "graph":
			report(rule.DockerUnknownKey,
				"Docker has removed the key \"graph\", and dockerd would not start; write \"data-root\"")
		case !isKnown:
			if meant, found := misspelt(key, slices.Sorted(maps.Keys(dockerKinds()))); found {
				report(rule.DockerUnknownKey,
					"dockerd has no key %q, and would not start or would ignore it; did you mean %q?", key, meant)
			}
		}
	}
}

const textsByName kind = `an object whose values are all in quotes, like {"max-file": "3"}`

// dockerKinds are from the json tags in daemon/config and registry/config.go of Docker 28.5.2.
var dockerKinds = sync.OnceValue(func() map[string]kind {
	kinds := map[string]kind{"log-opts": textsByName}
	for of, keys := range map[kind]string{
		boolean: `debug experimental live-restore raw-logs tls tlsverify iptables ip6tables ip-forward ip-masq ipv6
			ip-forward-no-drop userland-proxy icc init no-new-privileges selinux-enabled rootless cri-containerd`,
		number: `mtu max-concurrent-downloads max-concurrent-uploads max-download-attempts shutdown-timeout
			cpu-rt-period cpu-rt-runtime network-control-plane-mtu network-diagnostic-port`,
		text: `log-driver log-level log-format storage-driver data-root exec-root pidfile group metrics-addr
			default-runtime cgroup-parent userns-remap seccomp-profile default-ipc-mode default-cgroupns-mode
			fixed-cidr-v6 default-gateway default-gateway-v6 host-gateway-ip tlscacert tlscert tlskey init-path
			userland-proxy-path containerd containerd-namespace containerd-plugin-namespace`,
		texts: `registry-mirrors insecure-registries dns dns-opts dns-search exec-opts storage-opts labels hosts
			authorization-plugins node-generic-resources cdi-spec-dirs host-gateway-ips`,
		anything: `runtimes features builder proxies default-ulimits default-address-pools default-network-opts
			default-shm-size containerd-plugins-namespace`,
	} {
		for key := range strings.FieldsSeq(keys) {
			kinds[key] = of
		}
	}
	return kinds
})

func fitsJSON(wanted kind, value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case float64:
		return wanted == anything || wanted == number && value == math.Trunc(value)
	case map[string]any:
		return wanted == anything || wanted == textsByName && texts.fits(slices.Collect(maps.Values(value)))
	}
	return wanted == anything || wanted.fits(value)
}
