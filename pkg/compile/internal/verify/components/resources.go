package components

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// evictionSignals are from pkg/kubelet/eviction/api.
var evictionSignals = []string{
	"memory.available", "allocatableMemory.available", "pid.available",
	"nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree",
	"containerfs.available", "containerfs.inodesFree",
}

func checkEviction(p *program) {
	constraints := map[string]constraint{
		"evictionHard":            aThreshold,
		"evictionSoft":            aThreshold,
		"evictionSoftGracePeriod": aGracePeriod,
		"evictionMinimumReclaim":  anAmountToReclaim,
	}
	for _, field := range slices.Sorted(maps.Keys(constraints)) {
		p.checkKeys(field, "eviction signal", evictionSignals)
	}
	p.checkValues(constraints)

	periods := p.settings["evictionSoftGracePeriod"]
	for _, soft := range p.settings["evictionSoft"].items {
		isOff := soft.text == "0%" || soft.text == "100%"
		if !isOff && !anyBroken(soft, periods) && !periods.entry(soft.label).isSet() {
			p.incomplete(soft, "the soft threshold for %s has no grace period, so the kubelet would exit; "+
				"give it one in evictionSoftGracePeriod, like {%[1]s: 1m30s}", soft.label)
		}
	}
}

func aThreshold(s setting) string {
	const remedy = "write a quantity above 0, like 500Mi, or a share from 0% to 100%"
	if share, isShare := percentage(s.text); isShare {
		return unless(0 <= share && share <= 100, remedy)
	}
	return unless(quantitySign(s.text) > 0, remedy)
}

func anAmountToReclaim(s setting) string {
	const remedy = "write a quantity, like 500Mi, or a share above 0%"
	if share, isShare := percentage(s.text); isShare {
		return unless(share > 0, remedy)
	}
	return unless(isQuantity(s.text) && quantitySign(s.text) >= 0, remedy)
}

func percentage(text string) (share float64, ok bool) {
	share, err := strconv.ParseFloat(strings.TrimRight(text, "%"), 32)
	return share, err == nil && strings.HasSuffix(text, "%")
}

func aGracePeriod(s setting) string {
	return unless(isDuration(s.text) && s.duration() >= 0, wantDuration)
}

func checkReservations(p *program) {
	for _, field := range []string{"kubeReserved", "systemReserved"} {
		p.checkKeys(field, "reservable resource", []string{"cpu", "memory", "ephemeral-storage", "pid"})
	}
	p.checkValues(map[string]constraint{
		"kubeReserved":   aReservation,
		"systemReserved": aReservation,
		"enforceNodeAllocatable": oneOf("pods", "none",
			"system-reserved", "system-reserved-compressible", "kube-reserved", "kube-reserved-compressible"),
	})
	checkStaticManagers(p)
	checkEnforcement(p)

	cpus := p.settings["reservedSystemCPUs"]
	p.excludes(cpus, firstSet(p.settings["systemReservedCgroup"], p.settings["kubeReservedCgroup"]))
	system := p.settings["systemCgroups"]
	p.needs(system, system.name, "cgroupRoot")
}

func aReservation(s setting) string {
	return unless(isQuantity(s.text) && quantitySign(s.text) >= 0, wantQuantity)
}

func checkStaticManagers(p *program) {
	kube, system := p.settings["kubeReserved"], p.settings["systemReserved"]
	reservesCPU := quantitySign(kube.entry("cpu").text) > 0 || quantitySign(system.entry("cpu").text) > 0
	policy := p.settings["cpuManagerPolicy"]
	if policy.text == "static" && !reservesCPU && !anyBroken(kube, system) && p.lacks("reservedSystemCPUs") {
		p.incomplete(policy, "the static CPU manager needs a reserved CPU, or the kubelet would exit; "+
			"set reservedSystemCPUs, or cpu in kubeReserved or systemReserved")
	}
	if policy := p.settings["memoryManagerPolicy"]; policy.text == "Static" && p.lacks("--reserved-memory") {
		p.needs(policy, "the static memory manager", "reservedMemory")
	}
}

func checkEnforcement(p *program) {
	enforced := p.settings["enforceNodeAllocatable"]
	if anyBroken(enforced) {
		return
	}
	for _, item := range enforced.items {
		if owner, _, reserved := strings.Cut(item.text, "-reserved"); reserved {
			p.needs(item, item.text+" in "+item.name, owner+"ReservedCgroup")
		}
	}
	none := enforced.item("none")
	if none.isSet() && len(enforced.items) > 1 {
		p.conflict(none, "the kubelet would exit, since %s has none beside other items; remove one", none.name)
	}
	// By default, it is enforced for pods.
	enforcesAny := !enforced.isSet() || len(enforced.items) > 0 && !none.isSet()
	if perQOS := p.settings["cgroupsPerQOS"]; perQOS.isFalse() && enforcesAny {
		p.conflict(perQOS, "the kubelet would exit, since it needs %s to enforce what is allocatable; "+
			"set enforceNodeAllocatable to [none]", perQOS.name)
	}
}
