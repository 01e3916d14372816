//go:build full

package running_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
)

const oneHost = `nodes: [{name: node1, roles: [etcd, worker], ip: 192.0.2.11/24, mac: "52:54:00:00:00:11"}]`

// A host is the one machine of a site.
type host struct {
	*site
	*lab.Machine
}

// Each change is made and then taken out again, and only the services that read it restart.
func TestHandlers(t *testing.T) {
	for _, shape := range standin.Shapes {
		t.Run(string(shape), func(t *testing.T) {
			s := bootSite(t, oneHost, "os: "+string(shape))
			h := host{s, s.machines["node1"]}
			boot := h.Run(t, "cat /proc/sys/kernel/random/boot_id")

			t.Run("health", h.showFaults)
			t.Run("live", h.changeLive)
			t.Run("resolver", h.changeResolver)
			t.Run("etcd", h.changeEtcd)
			t.Run("trust and proxy", h.changeTrustAndProxy)

			h.Machine.Expect(t, "cat /proc/sys/kernel/random/boot_id", boot)
			s.Expect(t, 0, "status")
		})
	}
}

// apply changes the file and applies it. Of the node's main services, just those named must start, and once.
func (h host) apply(t *testing.T, change string, restarted ...string) {
	t.Helper()
	const starts = `journalctl --output=json --output-fields=UNIT JOB_TYPE=start JOB_RESULT=done |
		jq --raw-output '.UNIT | rtrimstr(".service")' |
		grep -xE 'containerd|docker|etcd|flanneld|systemd-resolved'`
	before := h.Run(t, starts)
	h.Merge(t, change)
	h.Apply(t, "--rollback") // taking a change out again gives an earlier config
	got := strings.Fields(strings.TrimPrefix(h.Run(t, "journalctl --sync; "+starts), before))
	if strings.Join(got, " ") != strings.Join(restarted, " ") {
		t.Errorf("%s started %q, not %q", change, got, restarted)
	}
}

func (h host) showFaults(t *testing.T) {
	h.Run(t, `
		systemd-run --unit=stranger --wait false || true
		systemctl stop flanneld
		ip route prepend default via 192.0.2.99`)
	h.site.Expect(t, 1, "status").ExpectOutput(t,
		"stranger.service has failed", "flanneld.service is not running", "the gateway 192.0.2.99 does not answer")
	h.Run(t, `
		ip route delete default via 192.0.2.99
		systemctl start flanneld
		systemctl reset-failed stranger`)
}

func (h host) changeLive(t *testing.T) {
	const backlog = "cat /proc/sys/net/core/somaxconn"
	atBoot := h.Run(t, backlog)
	h.apply(t, `host: {sysctls: {net.core.somaxconn: "777"}, firewall: {trusted: 192.0.2.1}}`)
	h.Machine.Expect(t, backlog, "777")

	h.apply(t, `host: {firewall: {allow: [8123]}, hosts: {db.example: 192.0.2.77}}`)
	h.Run(t, "nft list table inet parbake-firewall | grep 8123")
	h.Run(t, "getent hosts db.example | grep 192.0.2.77")

	h.apply(t, "host: null")
	h.Machine.Expect(t, backlog, atBoot)
	h.Run(t, "! nft list table inet parbake-firewall")
}

func (h host) changeResolver(t *testing.T) {
	h.apply(t, "dns: {search: [example]}", "systemd-resolved")
	h.Run(t, "resolvectl domain | grep -w example")
	h.Run(t, "getent hosts outside | grep "+lab.Services)
}

func (h host) changeTrustAndProxy(t *testing.T) {
	authority := lab.NewAuthority(t)
	h.WriteFile(t, "ca.pem", authority.CertPEM)
	h.network.Serve(t, lab.Services+":8443", authority.Issue(t, "site", lab.Services).TLS, http.NotFoundHandler())
	fetch := fmt.Sprintf("curl --silent --noproxy '*' https://%s:8443/", lab.Services)
	const dockersProxy = "docker info --format '{{.HTTPSProxy}}'"
	const proxy = "http://" + lab.Services + ":3128"

	h.apply(t, "host: {caCertificates: [ca.pem], proxy: {https: '"+proxy+"'}}", "containerd", "docker")
	h.Run(t, fetch)
	h.Machine.Expect(t, dockersProxy, proxy)

	h.apply(t, "host: {proxy: null}", "containerd", "docker")
	h.Machine.Expect(t, dockersProxy, "")
	// With no CA a first boot would leave the system's bundle as it is shipped, and not as its updater writes it.
	h.expectAsFresh(t, "node1")

	h.apply(t, "host: null", "docker")
	h.Run(t, "! "+fetch)
}

func (h host) changeEtcd(t *testing.T) {
	const quota = `tr '\0' '\n' <"/proc/$(systemctl show --value --property=MainPID etcd)/environ" | grep QUOTA`
	h.apply(t, `etcd: {extraArgs: {quota-backend-bytes: "3000000000"}, backup: {schedule: daily}}`, "etcd")
	h.Run(t, quota)
	h.Machine.Expect(t, "systemctl is-active parbake-etcd-backup.timer", "active")

	h.apply(t, "etcd: {backup: null}")
	h.Run(t, "! systemctl is-active parbake-etcd-backup.timer")
}
