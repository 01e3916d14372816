package disks_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/disks"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
)

const (
	units        = "/etc/systemd/system/"
	controlPlane = "nodes: [{name: cp, roles: [control-plane], ip: 192.0.2.11}]\n"
	flatcar      = "os: flatcar\n" + controlPlane
)

func at(mount string) string { return "disks: [{device: /dev/disk/by-id/a, mount: " + mount + "}]\n" }

func hold(service string) string { return units + service + ".service.d/parbake-disks.conf" }

func TestAdd(t *testing.T) {
	plantest.Run(t, disks.Add, map[string]plantest.Case{
		"any folder holds back what runs containers": {
			Cluster: flatcar + at("/var/lib/storage/"),
			Has: map[string]string{
				hold("kubelet"):                 "BindsTo=var-lib-storage.mount\nAfter=var-lib-storage.mount\n",
				hold("containerd"):              "BindsTo=var-lib-storage.mount\n",
				units + "var-lib-storage.mount": "Type=ext4\nOptions=nofail\n",
			},
			Lacks: map[string]string{hold("etcd"): "", hold("docker"): "", units + "var-lib-storage.mount": "Before="},
		},
		"etcd's disk holds back only etcd": {
			Cluster: flatcar + at("/var/lib/etcd"),
			Has:     map[string]string{hold("etcd"): "BindsTo=var-lib-etcd.mount\n"},
			Lacks:   map[string]string{hold("kubelet"): "", hold("containerd"): ""},
		},
		"the disk of etcd's backups holds back none": {
			Cluster: flatcar + at("/var/backups/etcd") + "etcd: {backup: {path: /var/backups/etcd}}\n",
			Lacks:   map[string]string{hold("kubelet"): "", hold("etcd"): ""},
		},
		"a Docker host": {
			Cluster: "os: fcos\nflannel: {mode: docker}\nnodes: [{name: a, roles: [etcd, worker], ip: 192.0.2.11}]\n" +
				at("/var/lib/docker"),
			Has:   map[string]string{hold("docker"): "BindsTo=var-lib-docker.mount\n"},
			Lacks: map[string]string{hold("kubelet"): ""},
		},
		"a link of the system is followed": {
			Cluster: "os: fcos\n" + controlPlane + at("/mnt/my-data"),
			Has:     map[string]string{units + `var-mnt-my\x2ddata.mount`: "Where=/var/mnt/my-data\n"},
		},
		"the boot waits for its logs, but not for ever": {
			Cluster: flatcar + at("/var/log"),
			Has: map[string]string{
				units + "var-log.mount":                "Before=local-fs.target\nJobTimeoutSec=45\n",
				units + "parbake-disk-var-log.service": "--no-block var-log.mount systemd-journal-flush.service",
			},
		},
		"format and options": {
			Cluster: flatcar + at(`/data, format: XFS, options: [noatime, 'context="u:r:t:s0:c1,c2"']`),
			Has: map[string]string{
				units + "data.mount": "Type=xfs\nOptions=nofail,noatime,context=\"u:r:t:s0:c1,c2\"\n",
			},
		},
	})
}

func TestAChangeToADiskTakesAReimage(t *testing.T) {
	p := plantest.New(t, flatcar+at("/var/log"))
	disks.Add(p)
	for _, item := range p.Items {
		isScript := item.Mode == 0o755 && item.Kind == plan.File
		if !isScript && item.Effect != plan.Reimage {
			t.Errorf("%s has the effect %q", item.Path, item.Effect)
		}
	}
	if len(p.Items) == 0 {
		t.Error("the plan is empty")
	}
}
