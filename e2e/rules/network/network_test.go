package network_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/cache"
	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/mistake"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

const patience = 2 * time.Minute

func TestRulesOfTheNetwork(t *testing.T) {
	mistake.Each(t, "network", map[string]mistake.Judge{
		"boot":     mistake.Boot,
		"nmcli":    readKeyfile,
		"download": download,
		"overlay":  reachFromContainer,
		"twins":    bootTwins,
		"coredns":  runCoreDNS,
		"kernel":   bootOwnKernel,
	})
}

// readKeyfile gives the case's site.nmconnection to nmcli, which reads it with the daemon's code and needs no boot.
func readKeyfile(t *testing.T, f mistake.Form) error {
	cmd := exec.Command("chroot", standin.Root(t, standin.FCOS),
		"nmcli", "--offline", "connection", "modify", "connection.autoconnect", "yes")
	cmd.Stdin = strings.NewReader(f.Files["site.nmconnection"])
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// download boots the node at a site with a web server on its segment, and one beyond that only a proxy reaches.
// There is DHCP, without a gateway, if the case says so. The stand-in has a network only while it fetches configs.
func download(t *testing.T, f mistake.Form) error {
	node := f.Node(t)
	network := lab.NewNetwork(t)
	if f.Case.With["dhcp"] == "true" {
		network.ServeDNS(t, "--dhcp-range=192.0.2.100,192.0.2.199", "--no-ping", "--dhcp-option=option:router")
	}
	files := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, f.Files[strings.TrimPrefix(r.URL.Path, "/")])
	})
	network.Serve(t, lab.Services+":80", nil, files)
	network.Serve(t, lab.Remote+":80", nil, files)
	settings := filepath.Join(t.TempDir(), "tinyproxy.conf")
	if err := os.WriteFile(settings, []byte("Port 3128\nListen "+lab.Services+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	network.Start(t, "tinyproxy", "-d", "-c", settings).AwaitLog(t, patience, "Accepting connections")

	m := network.NewMachine(t, node.Spec)
	if err := m.TryPowerOn(t); err != nil {
		return err
	}
	_, err := m.Try(f.Case.Probe)
	return err
}

// reachFromContainer brings up flanneld and Docker, runs the probe, and then has a container ping the gateway.
func reachFromContainer(t *testing.T, f mistake.Form) error {
	node := f.Node(t)
	network := newSite(t, node)
	network.ServeMirror(t)
	m := network.NewMachine(t, node.Spec)
	m.PowerOn(t)
	m.Await(t, patience, "systemctl is-active flanneld && docker info")
	m.LoadBusybox(t)
	m.Run(t, "docker run --detach --name client busybox sleep 600")
	m.Run(t, f.Case.Probe)
	_, err := m.Try("docker exec client ping -c 1 -w 3 " + lab.Gateway)
	return err
}

// bootTwins starts two machines from a pool's config, and fails if they would register under one name.
func bootTwins(t *testing.T, f mistake.Form) error {
	pool := f.Node(t)
	network := newSite(t, pool)
	var names []string
	for range 2 {
		m := network.NewMachine(t, pool.Spec)
		m.PowerOn(t)
		names = append(names, m.Run(t, "systemctl start parbake-identity; grep NODE_NAME /run/parbake/identity.env"))
	}
	if names[0] == names[1] {
		return fmt.Errorf("both machines have %s", names[0])
	}
	return nil
}

// forwardAsInAPod gives CoreDNS the resolver that the kubelet hands to pods, and the loopback addresses to itself.
const forwardAsInAPod = `
	source /etc/parbake/kubelet.env
	systemctl start network-online.target
	curl --silent --fail --output /opt/bin/coredns http://` + lab.Services + `/coredns
	chmod +x /opt/bin/coredns
	cp --dereference "$RESOLV_CONF" /run/pod-resolv.conf
	systemctl mask --now systemd-resolved

	printf '.:53 {\nloop\nforward . /run/pod-resolv.conf\n}\n' >/run/Corefile
	/opt/bin/coredns -conf /run/Corefile &>/run/coredns.log &
	until /usr/lib/standin/busybox nslookup -type=a -timeout=1 outside.example 127.0.0.1 >/dev/null; do
		kill -0 $! || { cat /run/coredns.log; exit 1; }
	done`

// runCoreDNS fails if CoreDNS exits before it has resolved an outside name.
func runCoreDNS(t *testing.T, f mistake.Form) error {
	node := f.Node(t)
	network := newSite(t, node)
	network.Serve(t, lab.Services+":80", nil, http.FileServer(http.Dir(cache.Path("bin"))))
	m := network.NewMachine(t, node.Spec)
	m.PowerOn(t)
	_, err := m.Try(forwardAsInAPod)
	return err
}

// bootOwnKernel runs the probe in a VM, whose boot loader already has the config's kernel arguments.
func bootOwnKernel(t *testing.T, f mistake.Form) error {
	node := f.Node(t)
	var config struct {
		KernelArguments struct{ ShouldExist []string }
	}
	if err := json.Unmarshal(node.Ignition, &config); err != nil {
		t.Fatal(err)
	}
	arguments := strings.Join(config.KernelArguments.ShouldExist, " ")
	vm := newSite(t, node).NewVM(t, lab.VMSpec{Spec: node.Spec, KernelArgs: arguments})
	vm.PowerOn(t)
	vm.Await(t, 5*time.Minute, "systemctl is-active systemd-sysctl")
	_, err := vm.Try(f.Case.Probe)
	return err
}

func newSite(t *testing.T, node parbake.Node) *lab.Network {
	t.Helper()
	network := lab.NewNetwork(t)
	network.ServeDNS(t, lab.DHCP(parbake.Leases([]parbake.Node{node}))...)
	return network
}
