package manifest

import (
	"encoding/base64"
	"strings"

	"github.com/parbake/parbake/internal/part/kubedoc"
	"github.com/parbake/parbake/internal/part/rule"
)

// maxData is MaxSecretSize in k8s.io/kubernetes, pkg/apis/core. It holds for ConfigMaps too.
const maxData = 1 << 20

var dataKey = newFormat(`[-\w.]+`, 253, "letters, digits, hyphens, underscores and dots, with no .. first")

// checkData checks a ConfigMap or Secret, which has one field for plain text and one for base64.
func (c *checker) checkData(o *object, plainField, encodedField string) {
	sizes := map[string]int{}
	for _, entry := range c.dataEntries(o.Get(encodedField)) {
		decoded, err := base64.StdEncoding.DecodeString(entry.Text())
		if err != nil {
			c.report(rule.ManifestData, entry,
				"this value is not base64, so the API server would refuse the %s; encode it, or move it to %s",
				o.kind, plainField)
		}
		sizes[entry.Name] = len(decoded)
	}
	for _, entry := range c.dataEntries(o.Get(plainField)) {
		sizes[entry.Name] = len(entry.Text())
	}

	total := 0
	for _, size := range sizes {
		total += size
	}
	if total > maxData {
		c.report(rule.ManifestData, o.Get("metadata", "name"),
			"this %s holds %d bytes, and the API server takes at most %d; split it", o.kind, total, maxData)
	}
}

// dataEntries returns the entries whose key and type are right.
func (c *checker) dataEntries(data kubedoc.Value) (entries []kubedoc.Value) {
	for _, entry := range c.entriesOf(data) {
		if !dataKey.allows(entry.Name) || entry.Name == "." || strings.HasPrefix(entry.Name, "..") {
			// The key stays out of the message: in {password:secret}, the secret is a part of it.
			c.problems.Add(rule.ManifestData.Problem(entry.KeyPos(), data.Path,
				"the API server would refuse this key, which must do as a file's name; %s", dataKey.remedy()))
		} else if c.checkString(entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}
