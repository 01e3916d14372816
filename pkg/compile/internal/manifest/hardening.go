package manifest

import (
	"cmp"
	"slices"

	"github.com/parbake/parbake/internal/part/kubedoc"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/hardening"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
	"github.com/parbake/parbake/pkg/compile/internal/pods"
)

const enforceLabel = "pod-security.kubernetes.io/enforce"

// Source: policy/check_capabilities_baseline.go in k8s.io/pod-security-admission.
var baselineCapabilities = []string{
	"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE",
	"SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
}

// checkHardening finds what the admission plugins of kubernetes.hardening refuse.
func (c *checker) checkHardening() {
	if !hardening.IsOn(c.cluster) {
		return
	}
	if slices.Contains(c.flags.List(podflags.EnablePlugins), "DenyServiceExternalIPs") {
		c.checkExternalIPs()
	}
	isEnforced := !slices.Contains(c.flags.List(podflags.DisablePlugins), "PodSecurity")
	if isEnforced && hardening.ConfiguresAdmission(c.cluster) && !c.incomplete {
		c.checkPodSecurity()
	}
}

func (c *checker) checkExternalIPs() {
	for _, o := range c.objects {
		if addresses := o.Get("spec", "externalIPs"); o.is("", "Service") && len(addresses.Items()) > 0 {
			c.reportKey(rule.HardeningRefuses, addresses, "a hardened API server would refuse this Service for its "+
				"externalIPs; use a NodePort or a LoadBalancer, or put DenyServiceExternalIPs in "+
				"disable-admission-plugins")
		}
	}
}

// checkPodSecurity gives one warning for each workload. It knows only the namespaces whose labels it can see.
func (c *checker) checkPodSecurity() {
	enforced := map[string]bool{"default": true, "kube-public": true, "kube-node-lease": true}
	for _, o := range c.objects {
		if o.is("", "Namespace") && o.name != "kube-system" {
			enforced[o.name] = o.Get("metadata", "labels", enforceLabel).Text() != "privileged"
		}
	}
	for _, o := range c.objects {
		namespace := cmp.Or(o.namespace, "default")
		template, isWorkload := pods.Template(o.Value, o.group, o.kind)
		if !isWorkload || o.kind == "PodTemplate" || !enforced[namespace] {
			continue
		}
		if found := beyondBaseline(template.Get("spec")); len(found) > 0 {
			c.report(rule.HardeningRefuses, found[0].at, "Pod Security would refuse the pods of this %s for %s; "+
				"remove that, or give the namespace %q the label %s: privileged",
				o.kind, found[0].what, namespace, enforceLabel)
		}
	}
}

// A privilege is a setting of a pod that the level baseline forbids.
type privilege struct {
	at   kubedoc.Value
	what string
}

// beyondBaseline returns the common ones. Source: the checks in policy/ of k8s.io/pod-security-admission.
func beyondBaseline(spec kubedoc.Value) (found []privilege) {
	forbid := func(isUsed bool, at kubedoc.Value, what string) {
		if isUsed {
			found = append(found, privilege{at, what})
		}
	}
	for _, name := range []string{"hostNetwork", "hostPID", "hostIPC"} {
		forbid(spec.Get(name).Data == true, spec.Get(name), name)
	}
	for _, volume := range spec.Get("volumes").Items() {
		forbid(volume.Get("hostPath").IsSet(), volume.Get("hostPath"), "a hostPath volume")
	}
	containers := slices.Concat(spec.Get("initContainers").Items(), spec.Get("containers").Items())
	for _, container := range containers {
		privileged := container.Get("securityContext", "privileged")
		forbid(privileged.Data == true, privileged, "a privileged container")
		for _, added := range container.Get("securityContext", "capabilities", "add").Items() {
			forbid(!slices.Contains(baselineCapabilities, added.Text()), added, "the capability "+added.Text())
		}
		for _, port := range container.Get("ports").Items() {
			number, _ := port.Get("hostPort").Data.(float64)
			forbid(number != 0, port.Get("hostPort"), "a hostPort")
		}
	}
	for _, owner := range append(containers, spec) {
		profile := owner.Get("securityContext", "seccompProfile", "type")
		forbid(profile.Text() == "Unconfined", profile, "the seccomp profile Unconfined")
	}
	return found
}
