package hardening

import (
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
)

// Settings are laid over parbake's defaults, and under the user's own.
type Settings struct {
	APIServer, ControllerManager, Scheduler map[string]string
	// Kubelet holds fields of a KubeletConfiguration.
	Kubelet kube.Object
}

// Of returns the settings of a cluster, which are empty without kubernetes.hardening.
func Of(*cluster.Cluster) Settings { return Settings{} }
