package components

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/component"
	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/etcd"
)

// constraints are those of embed/config.go, embed/config_logging.go and embed/etcd.go in go.etcd.io/etcd/server/v3.
func (e *etcdFlags) constraints() map[string]constraint {
	return map[string]constraint{
		"auto-compaction-mode":      oneOf("periodic", "revision"),
		"auto-compaction-retention": aRetention,
		"cipher-suites":             eachOf(aCipherSuite),
		"election-timeout":          between(1, 50000),
		"feature-gates":             eachOf(e.aGate),
		"heartbeat-interval":        between(1, 10000),
		"listen-client-http-urls":   e.someListeners,
		"listen-metrics-urls":       e.someListeners,
		"log-format":                oneOf("json", "console"),
		"log-level":                 oneOf("debug", "info", "warn", "error", "dpanic", "panic", "fatal"),
		"logger":                    oneOf("zap"),
		"tls-max-version":           oneOf("TLS1.2", "TLS1.3"),
		"tls-min-version":           oneOf("TLS1.2", "TLS1.3"),
	}
}

func (e *etcdFlags) checkValue(name string, wanted component.Type) {
	text := e.flags[name]
	if text == "" {
		return // etcd takes an empty variable for none
	}
	if remedy := flagComplaint(wanted, text); remedy != "" {
		e.report(rule.SettingType, name, "etcd cannot read %q as --%s, and would exit; %s", text, name, remedy)
	} else if allows := e.constraints()[name]; allows != nil {
		if remedy := allows(setting{text: text}); remedy != "" {
			e.report(rule.SettingValue, name, "etcd does not allow %q for --%s, and would exit; %s", text, name, remedy)
		}
	}
}

// eachOf holds each item of a list with commas against a constraint.
func eachOf(allows constraint) constraint {
	return func(list setting) string {
		for text := range strings.SplitSeq(list.text, ",") {
			if remedy := allows(setting{text: text}); remedy != "" {
				return remedy
			}
		}
		return ""
	}
}

func aRetention(s setting) string {
	_, err := strconv.ParseUint(s.text, 10, 63)
	return unless(err == nil || isDuration(s.text), "write a duration like 30m, or a number of hours or revisions")
}

func (e *etcdFlags) aGate(s setting) string {
	name, value, _ := strings.Cut(s.text, "=")
	name = strings.TrimSpace(name)
	if s.text == "" {
		return ""
	}
	if !slices.Contains(e.gates(), name) && name != "AllAlpha" && name != "AllBeta" {
		return fmt.Sprintf("3.%d has no gate %s; %s", e.minor, name, choose(name, e.gates()))
	}
	_, err := strconv.ParseBool(strings.TrimSpace(value))
	return unless(err == nil, "write "+name+"=true or "+name+"=false")
}

func (e *etcdFlags) someListeners(s setting) string {
	listeners, err := etcd.Listeners(s.text)
	if err != nil {
		return err.Error()
	}
	for _, listener := range listeners {
		for _, member := range e.cluster.EtcdMembers() {
			if !canListen(member, listener.Addr()) {
				return fmt.Sprintf("every member gets this flag, and %s is not an ip of %s; write 0.0.0.0",
					listener.Addr(), member.Name)
			}
		}
	}
	return ""
}

func canListen(n *cluster.Node, addr netip.Addr) bool {
	return addr.IsUnspecified() || addr.IsLoopback() || addr == n.IPv4() || addr == n.IPv6()
}

func (e *etcdFlags) checkTiming() {
	const heartbeatFlag, electionFlag = "heartbeat-interval", "election-timeout"
	heartbeat, election := etcd.Timing(e.cluster)
	heartbeat = e.milliseconds(heartbeatFlag, heartbeat, 100)
	election = e.milliseconds(electionFlag, election, 1000)
	if election >= 5*heartbeat {
		return
	}
	at := heartbeatFlag
	if _, isSet := e.flags[electionFlag]; isSet {
		at = electionFlag
	}
	e.report(rule.SettingConflict, at, "etcd would exit, since %s (%d) is less than five times %s (%d); set both",
		electionFlag, election, heartbeatFlag, heartbeat)
}

// milliseconds returns a flag's value. An empty one undoes parbake's, and leaves etcd's own.
func (e *etcdFlags) milliseconds(name string, ofParbake, ofEtcd int) int {
	text, isSet := e.flags[name]
	if !isSet {
		return ofParbake
	}
	return int(setting{text: text}.number(int64(ofEtcd)))
}

func (e *etcdFlags) checkTLS() {
	if e.flags["tls-min-version"] != "TLS1.3" {
		return
	}
	if e.flags["cipher-suites"] != "" {
		e.report(rule.SettingConflict, "cipher-suites",
			"etcd would exit, since cipher suites cannot be chosen with tls-min-version TLS1.3; remove one")
	}
	if e.flags["tls-max-version"] == "TLS1.2" {
		e.report(rule.SettingConflict, "tls-max-version",
			"etcd would exit, since TLS1.2 is below tls-min-version; remove one of the two")
	}
}

// checkLogFiles only warns, since a snippet may open a further folder to etcd.service.
func (e *etcdFlags) checkLogFiles() {
	for output := range strings.SplitSeq(e.flags["log-outputs"], ",") {
		isStream := slices.Contains([]string{"", "default", "stdout", "stderr", "systemd/journal"}, output)
		if !isStream && !platform.InTree(output, cluster.EtcdDataDir) {
			e.report(rule.SettingValue.WarningIf(true), "log-outputs",
				"etcd.service can write only in %s, so etcd would exit at %s; log to stderr, which goes to the journal",
				cluster.EtcdDataDir, output)
		}
	}
}
