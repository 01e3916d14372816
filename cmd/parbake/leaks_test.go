package main

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
)

// TestNoCommandPrintsASecret puts a secret where people put one, rightly or by a slip.
func TestNoCommandPrintsASecret(t *testing.T) {
	const (
		secret = "Hunter2"
		head   = "version: 1\nname: demo\nos: flatcar\nnodes: [{name: cp1, ip: 192.0.2.11, roles: [control-plane]}]\n"
		hosts  = "[kube_control_plane]\na ip=192.0.2.1\n[etcd]\na\n[kube_node]\na\n"
		key    = "LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0t" + secret

		validate  = "validate cluster.yaml"
		build     = "build cluster.yaml -o out"
		show      = "show cluster.yaml cp1 --all"
		importing = "import kubespray hosts.ini -o -"
	)
	password := func(text string) string {
		return "artifacts: {registries: {r.example: {username: u, " + text + " }}}"
	}
	etcdKey := func(text string) string {
		return `etcd: {external: {endpoints: "https://e", ca: {onNode: /a}, cert: {onNode: /b}, key: ` + text + "}}"
	}
	file := func(text string) string { return "storage: {files: [{path: /etc/a, " + text + "}]}" }
	kubernetes := func(text string) string { return "kubernetes: {" + text + "}" }
	for name, test := range map[string]struct {
		command, cluster, snippet, vars string
		// says shows that the command came as far as the secret.
		says string
	}{
		"tag":           {command: validate, cluster: password("password: !" + secret), says: "leading ! as a tag"},
		"alias":         {command: validate, cluster: password("password: *" + secret), says: "unknown anchor"},
		"no space":      {command: validate, cluster: password("password:" + secret), says: "space after a colon"},
		"comma":         {command: validate, cluster: password("password: a," + secret), says: "holds a comma"},
		"value as env":  {command: build, cluster: password("password: {env: a!" + secret + "}"), says: "env takes"},
		"key in base64": {command: build, cluster: etcdKey(key), says: "encoded text"},
		"key's body":    {command: build, cluster: etcdKey(strings.Repeat(secret, 20)), says: "encoded text"},
		"key, shown":    {command: show, cluster: etcdKey(strings.Repeat(secret, 20)), says: "kubeadm"},
		"key elsewhere": {command: validate, cluster: "arch: " + key, says: "is not one of"},
		"registry": {
			command: validate, cluster: `artifacts: {registries: {"u:` + secret + `@r": {}}}`, says: "not a registry",
		},
		"snippet's URL": {command: validate, cluster: "butane: https://u:" + secret + "@b/a", says: "cannot read"},
		"manifest's URL": {
			command: validate, cluster: kubernetes(`manifests: "https://m/a?token=` + secret + `"`),
			says: "cannot read",
		},
		"endpoint": {command: validate, cluster: kubernetes(`endpoint: "u:` + secret + `@lb"`), says: "HOST:PORT"},
		"flag": {
			command: show, cluster: kubernetes("extraArgs: {apiServer: {oidc-client-secret: a " + secret + "}}"),
			says: "oidc-client-secret",
		},
		"kubelet's flag": {
			command: show, cluster: kubernetes("extraArgs: {kubelet: {a-token: a " + secret + "}}"), says: "a-token",
		},
		"kubelet's headers": {
			command: show, cluster: kubernetes("kubelet: {staticPodURLHeader: {X-Key: [" + secret + "]}}"),
			says: "staticPodURLHeader",
		},
		"snippet's type": {command: validate, snippet: file("contents: " + secret), says: "cannot unmarshal"},
		"snippet's tag":  {command: validate, snippet: file("mode: !!int " + secret), says: "cannot decode"},
		"snippet's key": {
			command: validate, snippet: file("contents: {inline:" + secret + "}"), says: "after a colon",
		},
		"command line": {command: validate + " --format https://u:" + secret + "@a", says: "is not one of"},
		"imported header": {
			command: importing, vars: "kubelet_config_extra_args: {staticPodURLHeader: {X-Key: [" + secret + "]}}",
			says: "left out",
		},
		"imported URL": {
			command: importing, vars: `kubelet_config_extra_args: {staticPodURL: "https://a/b?token=` + secret + `"}`,
			says: "never writes",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if test.snippet != "" {
				test.cluster = "butane: s.bu"
			}
			err := errors.Join(
				os.WriteFile("cluster.yaml", []byte(head+test.cluster), 0o644),
				os.WriteFile("s.bu", []byte(test.snippet), 0o644),
				os.WriteFile("hosts.ini", []byte(hosts), 0o644),
				os.Mkdir("group_vars", 0o755),
				os.WriteFile("group_vars/all.yml", []byte(test.vars), 0o644),
			)
			if err != nil {
				t.Fatal(err)
			}
			for _, format := range []string{"text", "json"} {
				var out bytes.Buffer
				a := &app{stdout: &out, stderr: &out}
				a.run(t.Context(), strings.Fields("--format "+format+" "+test.command))
				printed := out.String()
				if strings.Contains(printed, secret) || !strings.Contains(printed, test.says) {
					t.Errorf("as %s, want %q and no secret:\n%s", format, test.says, printed)
				}
			}
		})
	}
}
