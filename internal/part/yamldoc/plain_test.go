package yamldoc_test

import (
	"strings"
	"testing"

	kubernetes "sigs.k8s.io/yaml"

	"github.com/parbake/parbake/internal/part/yamldoc"
)

// Each value is read, written as a node's files are, and then read by Kubernetes' own library.
func TestPlainValuesAreThoseThatKubernetesReads(t *testing.T) {
	values := strings.Fields(`
		yes Yes YES yEs y Y no No NO n N on On ON oN off Off OFF true True TRUE tRue false
		"yes" 'no' "on" 'off' "y" "true" [yes,"no"] ~ null Null "null" ""
		0 -0 +1 010 0644 0o17 08 0x1F 0b101 1_000 1e3 1E-3 1.0 1.30 .5 0.85 10000000.0 1:30 1.2.3
		"010" "0o17" "1e3" "1_000" "1:30" "1.30" 100m 1Gi 5% 10s
		2147483648 9007199254740993 9223372036854775807 18446744073709551615 99999999999999999999
		2026-01-02 2026-01-02T03:04:05Z "2026-01-02" "a\tb\n" "\u2028" "é😀" "<&>" "="`)
	values = append(values, "!!str yes", "!!bool yes", "!!float 1", "!!binary aGk=", "|-\n  yes", "{a: off}", `" a "`)
	for _, value := range values {
		text := []byte("field: " + value + "\n")
		want, err := kubernetes.YAMLToJSON(text)
		if err != nil {
			t.Fatal(err)
		}
		doc, problems := yamldoc.Parse("file", text)
		var plain any
		if problems = append(problems, yamldoc.Decode(doc, &plain)...); len(problems) > 0 {
			t.Fatal(problems)
		}
		written, err := kubernetes.Marshal(plain)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := kubernetes.YAMLToJSON(written); err != nil || string(got) != string(want) {
			t.Errorf("%s arrives as %s (%v), and Kubernetes reads it as %s", value, got, err, want)
		}
	}
}
