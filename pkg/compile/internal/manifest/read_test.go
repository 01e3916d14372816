package manifest_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/part/kubedoc/kubedoctest"
	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/manifest"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/diag"
)

// read reads a folder of manifests.
func read(t *testing.T, manifests rulecase.Files, settings ...string) ([]plan.Manifest, diag.List) {
	t.Helper()
	keys := strings.Join(append(settings, "manifests: addons"), ", ")
	files := rulecase.Files{rulecase.ClusterFile: "kubernetes: {" + keys + "}\n"}
	for name, text := range manifests {
		files["addons/"+name] = text
	}
	c, problems := cluster.Load(filepath.Join(files.Completed().Write(t), rulecase.ClusterFile))
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	return manifest.Read(c)
}

func rulesOf(problems diag.List) (rules []string) {
	for _, p := range problems.Sorted() {
		rules = append(rules, string(p.Severity)+" "+p.Rule)
	}
	return rules
}

func TestTakesEveryFormThatKubectlTakes(t *testing.T) {
	files := rulecase.Files{}
	for name, form := range kubedoctest.Taken {
		files[name] = form.Text
	}
	if manifests, problems := read(t, files); len(problems) > 0 || len(manifests) != len(files) {
		t.Errorf("read %d of %d files:\n%s", len(manifests), len(files), problems)
	}
}

func TestTakesAFileAboveTheLimitOfOtherInputs(t *testing.T) {
	large := backupCRD + "status: {text: " + strings.Repeat("x", 9<<20) + "}\n"
	if _, problems := read(t, rulecase.Files{"crds.yaml": large}); len(problems) > 0 {
		t.Error(problems)
	}
}

func TestReportsEveryObjectInOneRun(t *testing.T) {
	_, problems := read(t, rulecase.Files{
		"a.yaml": configMap("name: A") + "---\na: [\n" + object("apps/v1beta1", "Deployment", "name: B"),
		"b.yaml": "# nothing yet\n",
		// The document that cannot be read may be this namespace.
		"c.yaml": configMap("name: c, namespace: shop, labels: {a: 1}"),
	})
	want := []string{
		"error manifest-name", "error ", "error manifest-api-removed", "error manifest-name",
		"note manifest-empty", "error manifest-not-string",
	}
	if !slices.Equal(rulesOf(problems), want) {
		t.Errorf("want %q, got:\n%s", want, problems.Sorted())
	}
}

func TestFollowsTheClustersMinor(t *testing.T) {
	policy := object("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy", "name: a")
	service := object("v1", "Service", "name: 3scale")
	relaxed := ", " + apiServer("feature-gates: RelaxedServiceNameValidation=true")
	for _, row := range []struct{ version, manifest, want string }{
		{"1.35.0", policy, "before Kubernetes 1.36"},
		{"1.36.0", policy, ""},
		{"1.35.0", service, "a letter first"},
		{"1.35.0" + relaxed, service, ""},
		{"1.36.0", service, ""},
		// A minor that the table does not know may have new APIs, but gets no old one back.
		{"1.60.0", object("apps/v2", "Deployment", "name: a"), ""},
		{"1.60.0", object("apps/v1beta2", "Deployment", "name: a"), "manifest-api-removed"},
	} {
		_, problems := read(t, rulecase.Files{"a.yaml": row.manifest}, "version: "+row.version)
		if (len(problems) == 0) != (row.want == "") || !strings.Contains(problems.String(), row.want) {
			t.Errorf("with %s want %q, got: %s", row.version, row.want, problems)
		}
	}
}

func TestQuotesNoSecret(t *testing.T) {
	_, problems := read(t, rulecase.Files{"a.yaml": object("v1", "Secret", "name: a",
		"data: {a: hunter2!, password:hunter2}", "stringData: {b: 271828}")})
	text := problems.String()
	if len(problems) != 3 || strings.Contains(text, "hunter2") || strings.Contains(text, "271828") {
		t.Error(problems)
	}
}

func TestKnowsWhichFilesHoldASecret(t *testing.T) {
	manifests, _ := read(t, rulecase.Files{
		"dropped.yaml": object("v1", "Secret", "name: a") + strings.TrimPrefix(configMap("name: b"), "---\n"),
		"list.json":    `{"apiVersion": "v1", "kind": "SecretList", "items": [{"metadata": {"name": "c"}}]}`,
		"public.yaml":  configMap("name: d"),
	})
	var private []string
	for _, m := range manifests {
		if m.HoldsSecret {
			private = append(private, m.Name)
		}
	}
	if !slices.Equal(private, []string{"dropped.yaml", "list.yaml"}) {
		t.Errorf("the private files are %v", private)
	}
}
