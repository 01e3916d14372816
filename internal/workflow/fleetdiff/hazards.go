package fleetdiff

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/workflow/inspect"
)

// Hazard is something that a running cluster does not survive.
type Hazard struct {
	Topic string `json:"topic"`
	Old   string `json:"old,omitempty"`
	New   string `json:"new,omitempty"`
	// Message says what breaks, and what to do instead.
	Message string `json:"message"`
}

func (h Hazard) String() string {
	if h.Old == "" {
		return h.Topic + ": " + h.Message
	}
	return inspect.OneLine(fmt.Sprintf("%s changes from %s to %s: %s", h.Topic, h.Old, h.New, h.Message))
}

var authority = &topic{name: "a certificate authority", breaks: "old and new nodes do not trust each other; restore the secrets file and the lock"}

// authorityKey returns the fingerprint of the key of a cluster's authority. Renewing its certificate keeps that.
func authorityKey(e inspect.Entry) string {
	if !slices.Contains([]string{"ca.crt", "ca.pem", "ca_cert.crt", "front-proxy-ca.crt"}, path.Base(e.Name)) ||
		!slices.ContainsFunc([]string{"kubernetes", "etcd", "flannel"}, func(owner string) bool { return strings.Contains(e.Name, "/"+owner+"/") }) {
		return ""
	}
	block, _ := pem.Decode([]byte(e.Contents))
	if block == nil {
		return ""
	}
	cert, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("sha256:%.6x", sha256.Sum256(cert.RawSubjectPublicKeyInfo))
}

// addHazards looks for hazards in what changes on one node, where there is no cluster file to ask.
func (c *comparison) addHazards(i int, pairs []inspect.Pair) {
	var hazards []Hazard
	for _, pair := range pairs {
		for _, t := range topics {
			hazards = t.check(hazards, t.find(pair.Old), t.find(pair.New))
		}
		hazards = authority.check(hazards, authorityKey(pair.Old), authorityKey(pair.New))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hazards[i] = hazards
}

func (c *comparison) allHazards() []Hazard {
	var found []Hazard
	for _, i := range slices.Sorted(maps.Keys(c.hazards)) {
		found = append(found, c.hazards[i]...)
	}
	if c.bothAreClusters() {
		found = c.clusterHazards()
	}
	hazards, told := []Hazard{}, map[string]bool{}
	fate := c.etcdFate()
	// The advice for a changed member list takes a member that stays.
	told[etcdMembers.name] = fate == noMemberStays
	for _, h := range append(found, etcdHazards[fate]...) {
		if !told[h.Topic] {
			hazards, told[h.Topic] = append(hazards, h), true
		}
	}
	return hazards
}

func (c *comparison) clusterHazards() (hazards []Hazard) {
	before, after := c.before.cluster, c.after.cluster
	for _, t := range topics {
		if t.of != nil {
			hazards = t.check(hazards, t.of(before), t.of(after))
		}
	}
	for _, name := range sharedAuthorities(before, after) {
		hazards = authority.check(hazards, before.Lock.Authorities[name], after.Lock.Authorities[name])
	}
	return hazards
}
