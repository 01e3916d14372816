package unitfile

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/agext/levenshtein"
)

// A valueType is systemd's own word for what a key takes.
type valueType string

const (
	booleanValue valueType = "BOOLEAN"
	secondsValue valueType = "SECONDS"
	unitsValue   valueType = "UNIT..."
)

// directivesText is what systemd 257 prints for --dump-configuration-items, as lines of KEY TYPE SECTION...
// To renew it, run: go test -C e2e ./rules/units -run Directives -update
//
//go:embed directives.txt
var directivesText string

type directive struct {
	key      string
	takes    valueType
	sections []string
}

// directives has several for a key whose type depends on the section.
var directives = sync.OnceValue(func() map[string][]directive {
	byKey := map[string][]directive{}
	for line := range strings.Lines(directivesText) {
		fields := strings.Fields(line)
		d := directive{key: fields[0], takes: valueType(fields[1]), sections: fields[2:]}
		byKey[d.key] = append(byKey[d.key], d)
	}
	return byKey
})

// newerKeys are the further keys of systemd 262. A node may have such a release, so they pass in any section.
var newerKeys = []string{
	"ActivatingConcurrencyMax", "AssertFraction", "AssertKernelModuleLoaded", "AssertMachineTag",
	"AssertPathIsSocket", "AssertVersion", "AcceptFileDescriptors", "BPFDelegateAttachments", "BPFDelegateCommands",
	"BPFDelegateMaps", "BPFDelegatePrograms", "BindNetworkInterface", "CPUPressureThresholdSec", "CPUPressureWatch",
	"CPUSetPartition", "CacheDirectoryAccounting", "CacheDirectoryQuota", "ConcurrencyHardMax", "ConcurrencySoftMax",
	"ConditionFraction", "ConditionKernelModuleLoaded", "ConditionMachineTag", "ConditionPathIsSocket",
	"ConditionVersion", "DeferTrigger", "DeferTriggerMaxSec", "DelegateNamespaces", "ExecReloadPost",
	"IOPressureThresholdSec", "IOPressureWatch", "LUOSession", "LogsDirectoryAccounting", "LogsDirectoryQuota",
	"MemoryTHP", "OOMRules", "PassPIDFD", "PrivateBPF", "RandomizedOffsetSec", "RefreshOnReload",
	"RestartRandomizedDelaySec", "RootMStack", "StateDirectoryAccounting", "StateDirectoryQuota",
	"UserNamespacePath", "XAttrAccept", "XAttrEntryPoint", "XAttrListen",
}

func typeOf(section, key string) (takes valueType, known bool) {
	for _, d := range directives()[key] {
		if slices.Contains(d.sections, section) {
			return d.takes, true
		}
	}
	return "", false
}

func sectionsOf(key string) (sections []string) {
	for _, d := range directives()[key] {
		sections = append(sections, d.sections...)
	}
	return sections
}

// keyMeant returns the key of a section that an unknown one was meant to be, or "".
func keyMeant(section, key string) string {
	if _, known := typeOf(section, key+"Sec"); known {
		return key + "Sec"
	}
	var keys []string
	for known := range directives() {
		if _, inSection := typeOf(section, known); inSection {
			keys = append(keys, known)
		}
	}
	return Meant(key, keys)
}

// Meant returns the nearest of the known words of which a word is a misspelling, or "".
func Meant(word string, known []string) (meant string) {
	for _, candidate := range known {
		if !IsMisspelling(word, candidate) {
			continue
		}
		gain := distance(word, meant) - distance(word, candidate)
		if meant == "" || gain > 0 || gain == 0 && candidate < meant {
			meant = candidate
		}
	}
	return meant
}

// IsMisspelling reports whether two words differ only by their case and a slip or two. A short word is allowed one,
// since tcsd and sssd are two programs.
func IsMisspelling(word, known string) bool {
	slips := 1
	if len(known) >= 7 {
		slips = 2
	}
	return max(len(word)-len(known), len(known)-len(word)) <= slips && distance(word, known) <= slips
}

func distance(a, b string) int {
	return levenshtein.Distance(strings.ToLower(a), strings.ToLower(b), nil)
}
