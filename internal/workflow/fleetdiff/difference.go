package fleetdiff

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/inspect"
)

// A difference is one thing that changes on one node.
type difference struct {
	inspect.Pair
	// effect is empty if no record tells it.
	effect record.Effect
}

// differences lists what changes in a node's config, record and image.
func (w *worker) differences(before, after node) []difference {
	var found []difference
	for _, pair := range inspect.Compare(before.config, after.config) {
		if w.SkipSecrets && differsInSecretsAlone(pair) {
			continue
		}
		found = append(found, difference{Pair: pair, effect: w.effectOf(pair, before, after)})
	}
	if d, differs := recordDifference(before, after); differs {
		found = append(found, d)
	}
	if before.image.known() && after.image.known() && before.image != after.image {
		pair := inspect.Pair{Old: before.image.entry(), New: after.image.entry()}
		found = append(found, difference{Pair: pair, effect: imageEffect(before, after)})
	}
	if !before.hasRecord && !after.hasRecord {
		for i := range found {
			found[i].effect = ""
		}
	}
	return found
}

// addonsEnv holds the ids of the pools' tokens and a digest that covers them. Neither looks like a secret.
const addonsEnv = "/etc/parbake/addons.env"

const publicHostKey = "/etc/ssh/ssh_host_ed25519_key.pub"

func differsInSecretsAlone(p inspect.Pair) bool {
	if p.Old.Attributes() != p.New.Attributes() {
		return false
	}
	return madeFromSecrets(p.Old) || madeFromSecrets(p.New)
}

func madeFromSecrets(e inspect.Entry) bool {
	isPEM := strings.Contains(e.Contents, "-----BEGIN ")
	return isPEM || e.Name == addonsEnv || e.Name == publicHostKey || e.Redacted().Hidden
}

// recordDifference compares the roles, ports and images of two records. The digest differs with every change,
// and the rest only repeats what other entries show. Of a record that one side lacks, it tells no more than that.
func recordDifference(before, after node) (d difference, differs bool) {
	entry := inspect.Entry{Kind: "record", Name: record.Path}
	d.effect = record.Live
	if before.hasRecord {
		d.Old = entry
	}
	if after.hasRecord {
		d.New = entry
	}
	if !before.hasRecord || !after.hasRecord {
		d.effect = record.Reboot // as for apply's first change to a node of the first release
		return d, before.hasRecord != after.hasRecord
	}
	d.Old.Contents = summarize(before.record)
	d.New.Contents = summarize(after.record)
	if !slices.Equal(sorted(before.record.Roles), sorted(after.record.Roles)) {
		d.effect = record.Reimage
	}
	// The other members know this one by its address.
	was, is := before.record.Facts[record.EtcdAddress], after.record.Facts[record.EtcdAddress]
	if was != "" && is != "" && was != is {
		d.Old.Contents += settingLine(string(record.EtcdAddress), was)
		d.New.Contents += settingLine(string(record.EtcdAddress), is)
		d.effect = record.Reimage
	}
	return d, d.Old.Contents != d.New.Contents
}

func summarize(r *record.Record) string {
	var text strings.Builder
	for _, role := range sorted(r.Roles) {
		text.WriteString(settingLine("role", role))
	}
	for _, port := range r.Ports {
		text.WriteString(settingLine("port", port.String()))
	}
	for _, image := range r.Images {
		text.WriteString(settingLine("image", image))
	}
	return text.String()
}

func sorted(list []string) []string {
	return slices.Sorted(slices.Values(list))
}
