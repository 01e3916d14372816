package inspect

import (
	"encoding/json"
	"strings"
	"testing"
)

const profile = "/etc/NetworkManager/system-connections/a.nmconnection"

func TestRedactedKeepsAWiredProfile(t *testing.T) {
	config := decode(t, withFiles(file(profile, 0o600, "[connection]\n[ipv4]\nmethod=auto\n")))
	if got := config[0].Redacted(); got.Hidden {
		t.Errorf("got:\n%s", got.Contents)
	}
}

func TestRedactedHides(t *testing.T) {
	const secret = "s3cr3t0s3cr3t000"
	public := func(text string) string { return withFiles(file("/a", 0o644, text)) }
	section := func(text string) string { return `{"ignition": {"version": "3.4.0"}, ` + text + `}` }
	ignition := func(text string) string { return `{"ignition": {"version": "3.4.0", ` + text + `}}` }
	const ecKey = "-----BEGIN EC PRIVATE KEY-----\nAAAA\n" + secret + "\n-----END EC PRIVATE KEY-----\n"
	const withHeader = `{"source": "https://host/a", "httpHeaders": [{"name": "X-Key", "value": "` + secret + `"}]}`
	for name, text := range map[string]string{
		"private file":      withFiles(file("/a", 0o640, secret)),
		"Wi-Fi profile":     withFiles(file(profile, 0o600, "[connection]\n[wifi-security]\nwep-key0="+secret)),
		"root's home":       withFiles(file("/root/a", 0o644, secret)),
		"key":               public(ecKey),
		"key cut short":     public("-----BEGIN OPENSSH PRIVATE KEY-----\n" + secret),
		"URL":               public("HTTP_PROXY=http://me:p@" + secret + "@proxy:3128"),
		"presigned URL":     public("https://bucket/x?X-Amz-Signature=" + secret),
		"header":            public(`curl -H "Authorization: Bearer ` + secret + `"`),
		"bootstrap token":   public("kubeadm join abcdef." + secret),
		"web token":         public("eyJhbGciOiJSUzI1.eyJpc3MiOiJr." + secret),
		"shadow":            public("root:$6$salt$" + secret + ":19000"),
		"variable":          public("DB_PASSWORD='two words " + secret + "'"),
		"flag":              public("agent --join-token " + secret),
		"quoted flag":       public(`agent "--client-secret=two words ` + secret + `"`),
		"name and value":    public("extraArgs:\n- name: oidc-client-secret\n  value: two\n    lines " + secret + "\n"),
		"the same in JSON":  public(`{"name": "DB_PASSWORD",` + "\n" + `"value": "` + secret + `"}`),
		"YAML block":        public("db:\n  password: |\n    a\n\n    " + secret + "\n"),
		"kubelet's headers": public("  staticPodURLHeader:\n    A:\n    - a\n    X-Key:\n    - " + secret + "\n"),
		"header in a list":  public(`{"Authorization": ["Basic ` + secret + `"]}`),
		"key in base64":     public("tls.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0t" + secret),
		"docker login":      public(`{"auths": {"r": {"auth": "` + secret + `"}}}`),
		"kubeconfig":        public("    client-key-data: " + secret),
		"Secret in JSON":    public(`{"kind": "Secret", "data": {"x": "` + secret + `"}}`),
		"Secret":            public("kind: Secret\ndata:\n  x: " + secret),
		"nested config":     public(withFiles(file("/key", 0o600, secret))),
		"user":              section(`"passwd": {"users": [{"name": "a", "passwordHash": "` + secret + `"}]}`),
		"LUKS key":          section(`"storage": {"luks": [{"name": "a", "keyFile": ` + plain(secret) + `}]}`),
		"kernel argument":   section(`"kernelArguments": {"shouldExist": ["rd.iscsi.password=` + secret + `"]}`),
		"download":          withFiles(`{"path": "/a", "contents": {"source": "https://` + secret + `@host/a"}}`),
		"download header":   withFiles(`{"path": "/a", "contents": ` + withHeader + `}`),
		"merge header":      ignition(`"config": {"merge": [` + withHeader + `]}`),
		"Ignition's proxy":  ignition(`"proxy": {"httpProxy": "http://me:` + secret + `@proxy"}`),

		"private folder": section(`"storage": {
			"directories": [{"path": "/d", "mode": 448}],
			"files": [` + file("/d/e/f", 0o644, secret) + `]}`),
		"unit": section(`"systemd": {"units": [
			{"name": "a.service", "contents": "Environment=API_KEY=` + secret + `"}]}`),
	} {
		config := decode(t, text)
		redacted := config.Redacted()
		asJSON, _ := json.Marshal(redacted)
		shown := redacted.String() + string(asJSON)
		if strings.Contains(shown, secret) || !strings.Contains(shown, `"hidden":true`) {
			t.Errorf("%s is not hidden:\n%s", name, shown)
		}
		if !strings.Contains(config.String(), secret) {
			t.Errorf("%s is missing from the config as it is:\n%s", name, config)
		}
	}
}

func TestRedactedKeepsWhatIsNoSecret(t *testing.T) {
	const text = `PasswordAuthentication no
automountServiceAccountToken: false
ETCD_INITIAL_CLUSTER_TOKEN="demo"
tokenFile: /var/run/token
TOKEN=$(cat /run/token)
password = "/etc/password"
secret:
  secretName: tls
- name: enable-bootstrap-token-auth
  value: "true"
- name: DB_PASSWORD
  value: $(FROM_ELSEWHERE)
authorization:
  mode: Webhook
image: registry.example/app@sha256:0123
server: https://example.com/a@b
-----BEGIN CERTIFICATE-----
AAAA
-----END CERTIFICATE-----
`
	if got := decode(t, withFiles(file("/a", 0o644, text)))[0].Redacted(); got.Contents != text || got.Hidden {
		t.Errorf("got:\n%s", got.Contents)
	}
}
