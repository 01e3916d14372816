package controlplane

import (
	"slices"
	"testing"

	"github.com/parbake/parbake/internal/part/component"
	"github.com/parbake/parbake/pkg/cluster"
)

func TestVolumes(t *testing.T) {
	type flags = map[string]string
	for name, c := range map[string]struct {
		flags flags
		want  []volume
	}{
		"a file beside the keys is mounted alone": {
			flags{"audit-policy-file": "/etc/kubernetes/audit.yaml", "oidc_ca_file": "/etc/ssl//idp.pem"},
			[]volume{{path: "/etc/kubernetes/audit.yaml"}, {path: "/etc/ssl/idp.pem"}},
		},
		"a folder of its own is mounted once": {
			flags{"tls-sni-cert-key": "/etc/kubernetes/sni/a.crt,/etc/kubernetes/sni/a.key:a.example,b.example"},
			[]volume{{path: "/etc/kubernetes/sni", isFolder: true}},
		},
		"the log's folder is writable": {
			flags{"audit-policy-file": "/etc/kubernetes/audit/a.yaml", "audit-log-path": "/etc/kubernetes/audit/log"},
			[]volume{{path: "/etc/kubernetes/audit", isFolder: true, writable: true}},
		},
		"kubeadm's mounts": {flags{"oidc-ca-file": "/etc/ssl/certs/a.pem", "etcd-cafile": "/opt/etcd/b.pem"}, nil},
		"no files":         {flags{"audit-log-path": "-", "token-auth-file": "", "oidc-ca-file": "/dev/null"}, nil},
		"never read":       {flags{"audit-webhook-config-file": "/etc/a.yaml"}, nil},
		"would hide /usr":  {flags{"audit-log-path": "/usr/audit.log"}, nil},
	} {
		var file cluster.Cluster
		file.Kubernetes.ExtraArgs.APIServer = c.flags
		file.Etcd.External = &cluster.ExternalEtcd{CA: cluster.PEM{OnNode: "/opt/etcd/ca.pem"}}
		if got := APIServer(&file).volumes(); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestFileFlagsExist(t *testing.T) {
	programs := []component.Program{component.APIServer, component.ControllerManager, component.Scheduler}
	for i, pod := range Pods(&cluster.Cluster{}) {
		for _, flag := range pod.fileFlags {
			if first, _ := programs[i].Flags.Minors(flag); first == 0 {
				t.Errorf("%s has no flag --%s", pod.Program, flag)
			}
		}
	}
}
