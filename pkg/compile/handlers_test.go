package compile

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
)

const reload = "read the units again"

func handlerNames(p *plan.Plan, changed ...string) (names []string) {
	for _, handler := range handlersOf(p, changed) {
		names = append(names, handler.Name)
	}
	return names
}

// eachPlan plans the nodes of the profiles and the golden clusters, which reach nearly all that the concerns can add.
func eachPlan(t *testing.T, use func(*plan.Plan)) {
	profiles, _ := filepath.Glob("../../profiles/*.yaml")
	golden, _ := filepath.Glob("../../fixtures/golden/*.yaml")
	if len(profiles) == 0 || len(golden) == 0 {
		t.Fatal("no cluster file was found")
	}
	for _, file := range append(profiles, golden...) {
		c, problems := cluster.Load(file)
		if c == nil {
			t.Fatal(problems)
		}
		values, _ := c.PublicValues()
		for _, n := range c.Nodes {
			p := plan.New(c, n, plan.Placeholders{}, values, &plan.Fleet{})
			planNode(p)
			use(p)
		}
	}
}

func TestAllThatTakesARestartHasAHandler(t *testing.T) {
	unhandled := map[string]bool{}
	eachPlan(t, func(p *plan.Plan) {
		check := func(effect Effect, paths ...string) {
			names := slices.DeleteFunc(handlerNames(p, paths...), func(name string) bool { return name == reload })
			if effect == plan.Restart && len(names) == 0 {
				unhandled[paths[0]] = true
			}
		}
		for _, item := range p.Items {
			check(item.Effect, item.Path)
		}
		for _, d := range p.Downloads {
			check(d.Effect, p.Programs(d.Download)...)
		}
	})
	for path := range unhandled {
		t.Errorf("%s has the effect restart, and no handler watches it", path)
	}
}

func TestNothingLiveRestartsAService(t *testing.T) {
	// Nothing stops for this one.
	harmless := []string{"restart systemd-modules-load.service"}
	wrong := map[string]string{}
	eachPlan(t, func(p *plan.Plan) {
		for _, item := range p.Items {
			if item.Effect != plan.Live {
				continue
			}
			for _, name := range handlerNames(p, item.Path) {
				if strings.HasPrefix(name, "restart") && !slices.Contains(harmless, name) {
					wrong[item.Path] = name
				}
			}
		}
	})
	for path, name := range wrong {
		t.Errorf("%s has the effect live, and the handler %q", path, name)
	}
}

func TestHandlers(t *testing.T) {
	const (
		controlPlane = "os: flatcar\nnodes: [{name: a, roles: [control-plane, etcd], ip: 192.0.2.11}]\n"
		withVIP      = controlPlane + "kubernetes: {vip: 192.0.2.10}\n"
		worker       = "os: fcos\nnodes: [{name: w}, {name: a, roles: [control-plane, etcd], ip: 192.0.2.11}]\n"
		docker       = "os: flatcar\nflannel: {mode: docker}\n" +
			"nodes: [{name: a, roles: [etcd, worker], ip: 192.0.2.11}]\n"
		units, ssl = entry.UnitDir, "/etc/kubernetes/ssl/"
	)
	for name, c := range map[string]struct {
		cluster       string
		changed, want []string
	}{
		"nothing for files that are read at each use": {
			controlPlane, []string{"/etc/hosts", "/etc/parbake/node.json", "/etc/containerd/certs.d/a/hosts.toml"}, nil,
		},
		"nothing for labels and taints, which go through the API": {
			controlPlane, []string{"/etc/parbake/labels.env"}, nil,
		},
		"a sysctl needs no reload": {
			controlPlane, []string{"/etc/sysctl.d/90-parbake.conf"}, []string{"set the sysctls"},
		},
		"a module comes before its sysctls": {
			docker, []string{"/etc/modules-load.d/parbake.conf"},
			[]string{"restart systemd-modules-load.service", "set the sysctls"},
		},
		"the resolver's chain": {
			controlPlane, []string{"/etc/resolv.conf", "/etc/systemd/network/zz-default.network.d/parbake-dns.conf"},
			[]string{
				"reload the links' DNS settings", "restart the resolver", "restart the kubelet",
				"restart the controller manager", "wait for the API server",
			},
		},
		"the resolver's chain on a worker": {
			worker, []string{"/etc/systemd/resolved.conf.d/parbake.conf"},
			[]string{"restart the resolver", "restart the kubelet"},
		},
		"the kubelet restarts once for many reasons": {
			worker, []string{units + "kubelet.service", "/etc/parbake/kubelet.env", ssl + "ca.crt"},
			[]string{reload, "restart the kubelet"},
		},
		"the kubelet's certificate restarts no static pod": {
			controlPlane, []string{ssl + "kubelet-client.crt"}, []string{"restart the kubelet"},
		},
		"the API server has new keys before the kubelet restarts": {
			withVIP, []string{ssl + "ca.crt", ssl + "sa.key", "/etc/ssl/etcd/ssl/ca.pem"},
			[]string{
				"hand over the floating address", "restart etcd and parbake-etcd-answer.service",
				"restart the API server", "restart the kubelet", "restart the controller manager",
				"restart the scheduler if needed", "wait for the API server", "start parbake-vip.service",
			},
		},
		"kubeadm's file restarts only the pods that it changes": {
			controlPlane, []string{"/etc/kubernetes/kubeadm-config.yaml"},
			[]string{
				"restart the API server if needed", "restart the controller manager if needed",
				"restart the scheduler if needed", "wait for the API server",
			},
		},
		"a manifest that has been removed": {
			controlPlane, []string{"/etc/kubernetes/addons/user/0000-a.yaml"},
			[]string{"restart parbake-addons.service"},
		},
		"etcd stays up for its tools": {
			docker, []string{"/opt/bin/etcdctl", "/opt/bin/parbake-etcd-start"}, nil,
		},
		"etcd restarts for its program": {
			docker, []string{"/opt/bin/etcd"}, []string{"restart etcd"},
		},
		"a proxy that has been removed": {
			docker, []string{"/etc/parbake/proxy.env", units + "docker.service.d/parbake-proxy.conf"},
			[]string{reload, "restart containerd and Docker", "restart update-engine.service"},
		},
		"a CA that has been removed": {
			worker, []string{"/etc/pki/ca-trust/source/anchors/parbake-1.pem", units + "parbake-trust.service"},
			[]string{reload, "stop parbake-trust.service", "restart containerd"},
		},
		"a firewall's drop-in does not restart all that requires the downloads": {
			worker, []string{units + "parbake-download.service.d/firewall.conf"}, []string{reload},
		},
		"a unit of an earlier release": {
			worker, []string{units + "former.service", units + "former.service.d"},
			[]string{reload, "stop former.service"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := plantest.New(t, c.cluster)
			planNode(p)
			if got := handlerNames(p, c.changed...); !slices.Equal(got, c.want) {
				t.Errorf("got  %q\nwant %q", got, c.want)
			}
		})
	}
}
