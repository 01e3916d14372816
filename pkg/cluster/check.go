package cluster

import (
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/part/yamldoc"
)

func (l *loader) check() {
	l.checkName()
	l.checkSSHKeys()
	l.checkSilence()
	l.checkNetwork()
	l.checkDNS()
	l.checkFlannel()
	l.checkEtcd()
	l.checkBackup()
	l.checkKubernetes()
	l.checkVIP()
	l.checkHardening()
	l.checkAudit()
	l.checkOIDC()
	l.checkComponentFiles()
	l.checkArtifacts()
	for _, n := range l.Nodes {
		l.checkNode(n)
		l.checkHost(n)
		l.checkLink(n)
		l.checkDisks(n)
	}
	l.checkFirewalls()
	l.checkFleet()
	_, problems := l.PublicValues()
	for _, p := range problems {
		if !l.failed[p.Position] {
			l.problems = append(l.problems, p)
		}
	}
}

func (l *loader) checkName() {
	const longest = 40 // it is a part of longer names, which have limits of their own
	switch {
	case l.Name == "":
		l.errorf(l.doc, "name", "the cluster has no name; add \"name: demo\"")
	case !isDomain(l.Name) || len(l.Name) > longest:
		l.errorf(l.doc, "name",
			"%q is not a cluster name; use up to %d letters, digits, hyphens and dots", l.Name, longest)
	}
}

func (l *loader) checkSSHKeys() {
	for i, key := range l.SSHKeys {
		at := item("sshKeys", i)
		// No message quotes the value, which may be a private key.
		switch {
		case isPrivateKey(key):
			l.errorf(l.doc, at, "this is a private key; give its public half, the one line of the .pub file")
		case !isOneAuthorizedKey(key):
			l.errorf(l.doc, at, "this is not one SSH public key; "+
				"paste the one line of a .pub file, which starts like \"ssh-ed25519 AAAA\"")
		}
	}
}

func isPrivateKey(text string) bool {
	return strings.Contains(text, "PRIVATE KEY") || strings.HasPrefix(text, "PuTTY-User-Key")
}

func isOneAuthorizedKey(text string) bool {
	_, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text))
	return err == nil && !strings.ContainsAny(text, "\r\n")
}

// checkOneSource refuses {env: A, file: B}.
func (l *loader) checkOneSource(doc *yamldoc.Value, key string) {
	v := doc.Get(key)
	if v.IsSet() && v.Kind == yamldoc.Map && len(v.Filter((*yamldoc.Value).IsSet).Items) != 1 {
		l.errorf(doc, key, "give exactly one source, like {env: NAME} or {file: PATH}; set an inherited one to null")
	}
}

// checkEmbeddedPEM checks a certificate whose text must go into the config.
func (l *loader) checkEmbeddedPEM(doc *yamldoc.Value, key string, p PEM) {
	l.checkOneSource(doc, key)
	if p.OnNode != "" {
		l.errorf(doc, key+".onNode", "onNode is only for etcd.external; give the path of a file to bake in")
	}
}

// checkRange checks a number, if the file sets it.
func (l *loader) checkRange(doc *yamldoc.Value, key string, value, least, most int) {
	if (value < least || value > most) && doc.Get(key).IsSet() {
		l.errorf(doc, key, "%d is out of range; use %d to %d", value, least, most)
	}
}

// checkEach reports each value of a list that is not valid, as "VALUE is not WHAT".
func (l *loader) checkEach(doc *yamldoc.Value, key string, values []string, valid func(string) bool, what string) {
	for i, value := range values {
		if !valid(value) {
			l.errorf(doc, item(key, i), "%q is not %s", value, what)
		}
	}
}

// warnUnused warns of the settings that are written but that nothing will read.
func (l *loader) warnUnused(when string, keys ...string) {
	for _, key := range keys {
		if l.doc.Get(key).IsSet() {
			l.advisef(rule.SettingUnused, l.doc, key,
				"this has no effect %s; remove it", when)
		}
	}
}
