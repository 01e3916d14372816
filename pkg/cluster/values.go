package cluster

import (
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/parbake/parbake/internal/part/redact"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

// Secret is a value that you write either in the cluster file itself, or as `{env: NAME}` or `{file: PATH}`.
// The last two keep it out of git, and are read only when a config is built.
type Secret struct {
	// Text is the value itself.
	Text string `yaml:",scalar" spaces:"kept" lines:"many"`
	// Env names the environment variable that holds the value.
	Env string `yaml:"env"`
	// File is the path of a file that holds the value.
	File string `yaml:"file"`
}

// IsSet reports whether there is a value.
func (s Secret) IsSet() bool { return s != Secret{} }

// IsDeferred reports whether the value is kept outside the cluster file.
func (s Secret) IsDeferred() bool { return s.Env != "" || s.File != "" }

// String says where the value comes from, and never what it is.
func (s Secret) String() string {
	switch {
	case s.isMisplaced():
	case s.Env != "":
		return "<from $" + s.Env + ">"
	case s.File != "":
		return "<from " + s.File + ">"
	}
	return "<hidden>"
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)
	// encodedText is PEM text, that in base64, or the base64 within it.
	encodedText = regexp.MustCompile(`-----BEGIN|^LS0t|^[A-Za-z0-9+/ ]{64,}=*$`)
)

// isMisplaced reports whether the name of the value's source looks like the value itself.
func (s Secret) isMisplaced() bool {
	if s.Env != "" && !variableName.MatchString(s.Env) {
		return true
	}
	return encodedText.MatchString(s.Env + s.File)
}

// PEM is a certificate or a key. Write the path of a file, whose contents go into the config, or the PEM text
// itself. You can also write `{env: NAME}`, `{file: PATH}`, or for an external etcd `{onNode: PATH}`.
type PEM struct {
	// Text is a path, or PEM text.
	Text string `yaml:",scalar" lines:"many"`
	// Env names the environment variable that holds the PEM text.
	Env string `yaml:"env"`
	// File is the path of a file that is read only when a config is built.
	File string `yaml:"file"`
	// OnNode is the path on the node of a file that you put there yourself. It is accepted only in `etcd.external`.
	OnNode string `yaml:"onNode"`
}

// IsSet reports whether there is a value.
func (p PEM) IsSet() bool { return p != PEM{} }

// IsDeferred reports whether the value is read only when a config is built.
func (p PEM) IsDeferred() bool { return p.Env != "" || p.File != "" }

// String says where the value comes from, and never what it is.
func (p PEM) String() string { return p.secret().String() }

func (p PEM) secret() Secret {
	if p.Text != "" && !strings.Contains(p.Text, "-----BEGIN") && !strings.Contains(p.Text, "\n") {
		return Secret{File: p.Text}
	}
	return Secret{Text: p.Text, Env: p.Env, File: p.File}
}

// Values holds what a cluster file refers to, read and checked.
type Values struct {
	secrets map[Secret]string
	pems    map[PEM]string
	files   map[FileSource]string
}

// Secret returns a value, or a placeholder that names its source if it was not read.
func (v *Values) Secret(s Secret) string {
	if text, ok := v.secrets[s]; ok || !s.IsSet() {
		return text
	}
	return s.String()
}

// PEM returns PEM text, or a placeholder that names its source if it was not read.
func (v *Values) PEM(p PEM) string {
	if text, ok := v.pems[p]; ok {
		return text
	}
	return p.String() + "\n"
}

// PublicValues reads the certificates and files that the file names by path, and leaves
// every {env} and {file} value unread.
func (c *Cluster) PublicValues() (*Values, diag.List) { return c.readValues(false) }

// AllValues also reads every {env} and {file} value.
func (c *Cluster) AllValues() (*Values, diag.List) { return c.readValues(true) }

// ValueFiles returns the files that AllValues reads, sorted.
func (c *Cluster) ValueFiles() []string {
	files := map[string]bool{}
	add := func(values ...Secret) {
		for _, value := range values {
			if value.File != "" {
				files[c.Resolve(value.File)] = true
			}
		}
	}
	for _, n := range c.Nodes {
		add(n.Host.Proxy.HTTP, n.Host.Proxy.HTTPS)
		for _, ca := range n.Host.CACertificates {
			add(ca.secret())
		}
	}
	for _, registry := range c.Artifacts.Registries {
		add(registry.Username, registry.Password, registry.CA.secret())
	}
	if external := c.Etcd.External; external != nil {
		add(external.CA.secret(), external.Cert.secret(), external.Key.secret())
	}
	if oidc := c.Kubernetes.OIDC; oidc != nil {
		add(oidc.CA.secret())
	}
	for _, file := range c.Kubernetes.Files.All() {
		add(file.Source.secret())
	}
	if backup := c.Etcd.Backup; backup != nil {
		add(slices.Collect(maps.Values(backup.Env))...)
	}
	return slices.Sorted(maps.Keys(files))
}

type valueReader struct {
	*loader
	Values
	// deferred says whether to read {env} and {file} values too.
	deferred bool
}

func (c *Cluster) readValues(deferred bool) (*Values, diag.List) {
	r := &valueReader{
		loader:   newLoader(c),
		Values:   Values{secrets: map[Secret]string{}, pems: map[PEM]string{}, files: map[FileSource]string{}},
		deferred: deferred,
	}
	for _, n := range c.Nodes {
		r.secret(n.doc, "host.proxy.http", n.Host.Proxy.HTTP, proxyURLIn)
		r.secret(n.doc, "host.proxy.https", n.Host.Proxy.HTTPS, proxyURLIn)
		for i, ca := range n.Host.CACertificates {
			r.pem(n.doc, item("host.caCertificates", i), ca, certificatesIn)
		}
	}
	for host, registry := range c.Artifacts.Registries {
		key := "artifacts.registries." + host
		r.secret(c.doc, key+".username", registry.Username, nil)
		r.secret(c.doc, key+".password", registry.Password, nil)
		r.pem(c.doc, key+".ca", registry.CA, certificatesIn)
	}
	if external := c.Etcd.External; external != nil {
		r.externalEtcd(external)
	}
	if oidc := c.Kubernetes.OIDC; oidc != nil {
		r.pem(c.doc, oidcKey+".ca", oidc.CA, certificatesIn)
	}
	for _, file := range c.Kubernetes.Files.All() {
		r.componentFile(file)
	}
	if backup := c.Etcd.Backup; backup != nil {
		for _, name := range slices.Sorted(maps.Keys(backup.Env)) {
			r.secret(c.doc, backupKey+".env."+name, backup.Env[name], nil)
		}
	}
	return &r.Values, r.problems.Sorted()
}

func (r *valueReader) text(s Secret) (string, error) {
	switch {
	case s.Env != "":
		if value := os.Getenv(s.Env); value != "" {
			return value, nil
		}
		if s.isMisplaced() {
			return "", errors.New("env takes the name of an environment variable, and this is not one that is set")
		}
		return "", fmt.Errorf("the environment variable %s is not set; export it before building", s.Env)
	case s.File != "":
		text, err := yamldoc.ReadText(r.Resolve(s.File))
		if err != nil && s.isMisplaced() {
			return "", errors.New("this looks like encoded text, and no file has that name; give a path, or PEM text")
		} else if err != nil {
			return "", fmt.Errorf("cannot read %s: %w (paths are relative to the cluster file)",
				redact.Message(s.File), err)
		}
		return text, nil
	}
	return s.Text, nil
}

func (r *valueReader) secret(doc *yamldoc.Value, key string, s Secret, clean func(string) (string, error)) {
	_, done := r.secrets[s]
	if done || !s.IsSet() || (s.IsDeferred() && !r.deferred) {
		return
	}
	text, err := r.text(s)
	text = strings.Trim(text, "\r\n") // which an editor or echo has added
	switch {
	case err != nil:
	case text == "" || strings.ContainsFunc(text, unicode.IsControl):
		err = fmt.Errorf("the value %s is empty or has several lines; it must be one line", s)
	case !utf8.ValidString(text):
		err = fmt.Errorf("the value %s is not UTF-8, and the node's programs read nothing else; "+
			"convert it, as with: iconv -f latin1 -t utf-8", s)
	case clean != nil:
		text, err = clean(text)
	}
	if err != nil {
		r.errorf(doc, key, "%v", err)
		return
	}
	r.secrets[s] = text
}

func (r *valueReader) pem(doc *yamldoc.Value, key string, p PEM, clean func([]byte) (string, error)) {
	_, done := r.pems[p]
	if done || !p.IsSet() || p.OnNode != "" || (p.IsDeferred() && !r.deferred) {
		return
	}
	text, err := r.text(p.secret())
	if err == nil {
		text, err = clean([]byte(text))
	}
	if err != nil {
		r.errorf(doc, key, "%v", err)
		return
	}
	r.pems[p] = text
}

func (r *valueReader) externalEtcd(e *ExternalEtcd) {
	r.pem(r.doc, "etcd.external.ca", e.CA, certificatesIn)
	r.pem(r.doc, "etcd.external.cert", e.Cert, certificatesIn)
	// A pull-request job has no key, so a check needs it only if it is at hand.
	if _, err := r.text(e.Key.secret()); err == nil || r.deferred {
		r.pem(r.doc, "etcd.external.key", e.Key, keyIn)
	}
	ca, cert, key := r.pems[e.CA], r.pems[e.Cert], r.pems[e.Key]
	if cert == "" {
		return
	}
	if key != "" {
		if _, err := tls.X509KeyPair([]byte(cert), []byte(key)); err != nil {
			r.errorf(r.doc, "etcd.external.key",
				"this is not the key of etcd.external.cert (%v); name the pair that belongs together", err)
		}
	}
	if ca != "" {
		if err := verifyClient(cert, ca); err != nil {
			r.errorf(r.doc, "etcd.external.cert",
				"this is not a client certificate from etcd.external.ca (%v); name the authority that signed it", err)
		}
	}
	if !r.deferred {
		delete(r.pems, e.Key)
	}
}

// proxyURLIn keeps the value out of its message, since it may hold a password.
func proxyURLIn(text string) (string, error) {
	text = strings.TrimSpace(text)
	u, err := url.Parse(text)
	schemes := []string{"http", "https", "socks5"}
	if err != nil || !slices.Contains(schemes, u.Scheme) || !isHost(normalDomain(u.Hostname())) {
		return "", errors.New("the value is not a proxy URL; " +
			"write it like http://proxy.corp.example:3128, with any user and password percent-encoded")
	}
	return text, nil
}
