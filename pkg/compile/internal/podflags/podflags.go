// Package podflags puts together the flags of the control plane's static pods, beyond those that kubeadm sets.
//
// Each layer overrides those before it: parbake's defaults, the hardening, the keys of the
// cluster file such as kubernetes.audit, and kubernetes.extraArgs.
package podflags

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/hardening"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
)

// The files that parbake writes for the flags.
const (
	ChainPath      = kube.CertDir + "/ca-chain.crt"
	EncryptionPath = kube.CertDir + "/secrets_encryption.yaml"
)

// The flags to which several layers add.
const (
	EnablePlugins  = "enable-admission-plugins"
	DisablePlugins = "disable-admission-plugins"
	Gates          = "feature-gates"
)

// The settings that give flags.
const (
	HardeningKey = "kubernetes.hardening"
	GatesKey     = "kubernetes.featureGates"
	extraArgs    = "kubernetes.extraArgs."
)

// TenYears is the life of the certificates that the cluster issues.
const TenYears = "87600h0m0s"

// APIServer returns the flags of kube-apiserver.
func APIServer(c *cluster.Cluster) Flags {
	flags := Flags{}
	flags.lay("", map[string]string{
		"encryption-provider-config": EncryptionPath,
		"service-node-port-range":    c.Kubernetes.NodePortRange.String(),
	})
	flags.lay(HardeningKey, hardening.Of(c).APIServer)
	maps.Copy(flags, FromKeys(c))
	flags.lay(GatesKey, gateFlags(c))
	flags.layUsers("apiServer", c.Kubernetes.ExtraArgs.APIServer)
	return flags
}

// ControllerManager returns the flags of kube-controller-manager.
func ControllerManager(c *cluster.Cluster) Flags {
	flags := Flags{}
	flags.lay("", controllerDefaults(c))
	flags.lay(HardeningKey, hardening.Of(c).ControllerManager)
	flags.lay(GatesKey, gateFlags(c))
	flags.layUsers("controllerManager", c.Kubernetes.ExtraArgs.ControllerManager)
	return flags
}

// Scheduler returns the flags of kube-scheduler.
func Scheduler(c *cluster.Cluster) Flags {
	flags := Flags{}
	flags.lay(HardeningKey, hardening.Of(c).Scheduler)
	flags.lay(GatesKey, gateFlags(c))
	flags.layUsers("scheduler", c.Kubernetes.ExtraArgs.Scheduler)
	return flags
}

func controllerDefaults(c *cluster.Cluster) map[string]string {
	flags := map[string]string{
		"flex-volume-plugin-dir":   kube.VolumePluginDir,
		"cluster-signing-duration": TenYears,
		"root-ca-file":             ChainPath,
		"node-cidr-mask-size-ipv4": strconv.Itoa(c.Network.NodePrefix),
		// A new leader makes up to five calls for the account and token of each of some 40 controllers.
		// The default burst of 30 spreads those over seconds. The lasting rate stays at its default.
		// Source: pkg/clientbuilder/client_builder_dynamic.go in k8s.io/controller-manager.
		"kube-api-burst": "250",
	}
	if c.Network.DualStack() {
		flags["node-cidr-mask-size-ipv6"] = strconv.Itoa(c.Network.NodePrefixV6)
	}
	return flags
}

func gateFlags(c *cluster.Cluster) map[string]string {
	gates := c.Kubernetes.FeatureGates
	if len(gates) == 0 {
		return nil
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		pairs = append(pairs, name+"="+strconv.FormatBool(gates[name]))
	}
	return map[string]string{Gates: strings.Join(pairs, ",")}
}
