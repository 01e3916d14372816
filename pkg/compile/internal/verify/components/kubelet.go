package components

import (
	"cmp"
	"time"

	"github.com/parbake/parbake/internal/part/rule"
)

func checkKubelet(p *program) {
	p.checkValues(map[string]constraint{
		"--cloud-provider":            anExternalProvider,
		"--logging-format":            aLogFormat,
		"authorization.mode":          oneOf("AlwaysAllow", "Webhook"),
		"containerLogMaxFiles":        atLeast(2),
		"containerLogMaxSize":         aQuantity,
		"cpuManagerPolicy":            oneOf("none", "static"),
		"hairpinMode":                 oneOf("promiscuous-bridge", "hairpin-veth", "none"),
		"healthzPort":                 between(0, 65535),
		"imageGCHighThresholdPercent": between(0, 100),
		"imageGCLowThresholdPercent":  between(0, 100),
		"maxParallelImagePulls":       atLeast(1),
		"memoryManagerPolicy":         oneOf("None", "Static"),
		"memorySwap.swapBehavior":     oneOf("NoSwap", "LimitedSwap"),
		"oomScoreAdj":                 between(-1000, 1000),
		"port":                        between(0, 65535),
		"readOnlyPort":                between(0, 65535),
		"tlsCipherSuites":             aCipherSuite,
		"tlsMinVersion":               aTLSVersion,
		"topologyManagerPolicy":       oneOf("none", "best-effort", "restricted", "single-numa-node"),
		"topologyManagerScope":        oneOf("container", "pod"),
	})
	checkShutdown(p)
	checkImageThresholds(p)
	checkImageAges(p)
	checkParallelPulls(p)
	checkEviction(p)
	checkReservations(p)
	checkGatedFields(p)

	providers := p.settings["--image-credential-provider-config"]
	p.needs(providers, providers.name, "--image-credential-provider-bin-dir")
}

func checkShutdown(p *program) {
	total, critical := p.settings["shutdownGracePeriod"], p.settings["shutdownGracePeriodCriticalPods"]
	switch {
	case anyBroken(total, critical):
	case critical.duration() > total.duration():
		p.conflict(critical, "the kubelet would exit, since %s %s is longer than %s; "+
			"the time for critical pods is a part of the whole, so lengthen the whole",
			critical.name, critical.text, p.named("shutdownGracePeriod", "0s"))
	case total.duration() > 0:
		p.excludes(total, p.settings["shutdownGracePeriodByPodPriority"])
	}
}

func checkImageThresholds(p *program) {
	const lowField, highField = "imageGCLowThresholdPercent", "imageGCHighThresholdPercent"
	const lowDefault, highDefault = 80, 85
	low, high := p.settings[lowField], p.settings[highField]
	if !anyBroken(low, high) && low.number(lowDefault) >= high.number(highDefault) {
		p.conflict(firstSet(high, low),
			"the kubelet would exit, since %s is not above %s; set both, with the low one lower",
			p.named(highField, highDefault), p.named(lowField, lowDefault))
	}
}

func checkImageAges(p *program) {
	const minimumDefault = 2 * time.Minute
	minimum, maximum := p.settings["imageMinimumGCAge"], p.settings["imageMaximumGCAge"]
	if anyBroken(minimum, maximum) || maximum.duration() <= 0 {
		return
	}
	if maximum.duration() <= cmp.Or(minimum.duration(), minimumDefault) {
		p.conflict(maximum, "the kubelet would exit, since %s %s is not longer than %s; lengthen it",
			maximum.name, maximum.text, p.named("imageMinimumGCAge", minimumDefault))
	}
}

func checkParallelPulls(p *program) {
	parallel, serialize := p.settings["maxParallelImagePulls"], p.settings["serializeImagePulls"]
	if parallel.number(1) > 1 && serialize.isTrue() {
		p.conflict(parallel, "the kubelet would exit, since %s %s contradicts %s; set that to false",
			parallel.name, parallel.text, serialize.name)
	}
}

// gatedFields are those that the kubelet refuses while their feature gate is off.
var gatedFields = []struct {
	field, gate string
	isUsed      func(setting) bool
}{
	{"cpuCFSQuotaPeriod", "CustomCPUCFSQuotaPeriod", isCustomQuotaPeriod},
	{"crashLoopBackOff.maxContainerRestartPeriod", "KubeletCrashLoopBackOffMax", setting.isGiven},
	{"defaultPodSysctls", "DefaultPodSysctls", setting.isGiven},
	{"enableSystemLogQuery", "NodeLogQuery", setting.isTrue},
	{"imagePullCredentialsVerificationPolicy", "KubeletEnsureSecretPulledImages", setting.isGiven},
	{"serverTLSBootstrap", "RotateKubeletServerCertificate", setting.isTrue},
	{"shutdownGracePeriodByPodPriority", "GracefulNodeShutdownBasedOnPodPriority", setting.isGiven},
}

func isCustomQuotaPeriod(s setting) bool { return s.isGiven() && s.duration() != 100*time.Millisecond }

func checkGatedFields(p *program) {
	for _, f := range gatedFields {
		if s := p.settings[f.field]; f.isUsed(s) && !s.broken && p.gates.isOff(f.gate) {
			p.report(rule.FeatureGateOff.WarningIf(p.hasOtherConfig()), s,
				"in %s, %s needs the feature gate %s, so it would exit; set that to true in featureGates",
				p, s.name, f.gate)
		}
	}
}
