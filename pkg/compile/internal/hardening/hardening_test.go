package hardening_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/compile/internal/etcd"
	"github.com/parbake/parbake/pkg/compile/internal/hardening"
	"github.com/parbake/parbake/pkg/compile/internal/host"
	"github.com/parbake/parbake/pkg/compile/internal/kubelet"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
	"github.com/parbake/parbake/pkg/secrets"
)

const (
	hardened = "os: flatcar\nkubernetes: {hardening: cis}\n"
	plane    = "{name: cp, roles: [control-plane, etcd], ip: 192.0.2.11}"

	modes         = "/etc/tmpfiles.d/parbake-hardening.conf"
	admission     = "/etc/kubernetes/hardening/admission.yaml"
	kubeletConfig = "/etc/kubernetes/kubelet-config.yaml"
	servingCert   = "/etc/kubernetes/ssl/kubelet-server.crt"
	servingKey    = "/etc/kubernetes/ssl/kubelet-server.key"
	clientKey     = "/etc/kubernetes/ssl/kubelet-client.key"
	memberKey     = "/etc/ssl/etcd/ssl/member-key.pem"
)

func add(p *plan.Plan) {
	host.Add(p)
	etcd.Add(p)
	kubelet.Add(p)
	hardening.Add(p)
}

func TestAdd(t *testing.T) {
	plantest.Run(t, add, map[string]plantest.Case{
		"a worker with an address is born with its certificate": {
			Cluster: hardened + "nodes: [{name: w, ip: [192.0.2.21, '2001:db8::21']}, " + plane + "]",
			Has: map[string]string{
				servingCert:   "valid for w 192.0.2.21 2001:db8::21",
				kubeletConfig: "tlsCertFile: " + servingCert,
				modes:         "z /etc/systemd/system/kubelet.service 0600 root root",
			},
			Lacks:   map[string]string{kubeletConfig: "serverTLSBootstrap", modes: "etcd", admission: ""},
			Private: []string{servingKey, clientKey},
		},
		"a worker without one asks for it": {
			Cluster: hardened + "nodes: [{name: w}, " + plane + "]",
			Has:     map[string]string{kubeletConfig: "serverTLSBootstrap: true"},
			Lacks:   map[string]string{kubeletConfig: "tlsCertFile", servingCert: ""},
			Private: []string{clientKey},
		},
		"a member of etcd alone": {
			Cluster: hardened + "nodes: [{name: e, roles: [etcd], ip: 192.0.2.5}, " +
				"{name: cp, roles: [control-plane], ip: 192.0.2.11}]",
			Has: map[string]string{
				"/etc/systemd/system/etcd.service.d/parbake-hardening.conf": "User=etcd",
				"/opt/bin/parbake-etcd-start":                               "--data-dir=",
				modes:                                                       "z /etc/etcd/etcd.env 0600",
			},
			Lacks:   map[string]string{modes: "kubelet", servingCert: ""},
			Private: []string{memberKey},
		},
		"the user's admission file replaces ours": {
			Cluster: "os: fcos\nnodes: [" + plane + "]\n" +
				"kubernetes: {hardening: cis, extraArgs: {apiServer: {admission_control_config_file: /a.yaml}}}",
			Has:     map[string]string{"/usr/local/bin/parbake-kubelet-certs": "certificate approve"},
			Lacks:   map[string]string{admission: ""},
			Private: []string{memberKey, servingKey, clientKey},
		},
	})
}

func TestOnlyRootOwnsKubernetesDirectories(t *testing.T) {
	hasOwner := func(item *plan.Item) bool { return item.Kind == plan.Directory && item.User != "" }
	for text, want := range map[string]bool{hardened: false, "os: flatcar\n": true} {
		p := plantest.New(t, text+"nodes: ["+plane+"]")
		add(p)
		if got := slices.ContainsFunc(p.Items, hasOwner); got != want {
			t.Errorf("a directory has another owner: got %t for %q", got, text)
		}
	}
}

// The API server would exit if that plugin had no configuration.
func TestEventsAreLimitedOnlyWithOurAdmissionFile(t *testing.T) {
	for flags, want := range map[string]bool{"{}": true, "{admission-control-config-file: /a.yaml}": false} {
		p := plantest.New(t, "os: fcos\nnodes: ["+plane+"]\n"+
			"kubernetes: {hardening: cis, extraArgs: {apiServer: "+flags+"}}")
		plugins := hardening.Of(p.Cluster).APIServer["enable-admission-plugins"]
		if strings.Contains(plugins, "EventRateLimit") != want {
			t.Errorf("with %s, the plugins are %s", flags, plugins)
		}
	}
}

func TestAWorkerThatNeedsTheApproverChangesNoOtherNode(t *testing.T) {
	var bundle *secrets.Bundle
	var configs [][]byte
	for _, nodes := range []string{plane, plane + ", {name: w}"} {
		text := "version: 1\nname: test\n" + hardened + "nodes: [" + nodes + "]"
		c, problems := cluster.Parse(filepath.Join(t.TempDir(), "cluster.yaml"), []byte(text))
		if problems.HasErrors() {
			t.Fatal(problems)
		}
		if bundle == nil {
			bundle = secrets.Generate(c, time.Now())
		}
		compiler, problems := compile.New(c, bundle)
		if compiler == nil {
			t.Fatal(problems)
		}
		config, problems := compiler.Compile(c.Nodes[0])
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		configs = append(configs, config.Ignition)
	}
	if !bytes.Equal(configs[0], configs[1]) {
		t.Error("the control plane's config has changed")
	}
}
