package secrets

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A Successor says what follows an authority in a rotation. The zero value is one that parbake makes.
type Successor struct {
	// Keep leaves the user's own authority in place. The keys that it has vouched for still change.
	Keep bool
	// PEM is the user's next authority: its chain and its private key, in any order of the two.
	PEM string
}

// handOver gives next the authorities that are not to be derived from its seed.
func (k *keySet) handOver(next *keySet, successors map[Authority]Successor, now time.Time) error {
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(successors)) {
		if k.authorities[name] == nil {
			faults = append(faults, fmt.Errorf("the cluster has no authority %q; it has %v", name, k.names()))
		}
	}
	for _, name := range k.names() {
		var err error
		switch successor, isChosen := successors[name]; {
		case !isChosen && k.isUsers(name):
			err = fmt.Errorf("is your own, so say what follows it: --authority %[1]s=FILE with your next one's "+
				"chain and key, %[1]s=keep to keep it, or %[1]s=new for a self-signed one", name)
		case successor.Keep && !k.isUsers(name):
			err = errors.New("cannot be kept: whoever has the old seed can derive its key")
		case successor.Keep:
			next.authorities[name] = k.authorities[name]
		case successor.PEM != "":
			next.authorities[name], err = k.authorities[name].parseSuccessor(successor.PEM, now)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("the %s authority %w", name, err))
		}
	}
	return errors.Join(faults...)
}

// parseSuccessor returns an error that completes "the etcd authority ...".
func (a *authority) parseSuccessor(text string, now time.Time) (*authority, error) {
	next, err := parseAuthority(splitPEM(text))
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot be followed by that file: %w", err)
	case next.fingerprint() == a.fingerprint():
		return nil, errors.New("has that key already; to keep it, say keep in place of the file")
	case now.Before(next.cert.NotBefore) || now.After(next.cert.NotAfter):
		return nil, fmt.Errorf("cannot be followed by one that is valid only from %s to %s",
			next.cert.NotBefore.Format(time.DateOnly), next.cert.NotAfter.Format(time.DateOnly))
	case bytes.Equal(next.cert.RawSubject, a.cert.RawSubject):
		// Between two issuers of one name, OpenSSL chooses by the key identifier, and tries no second.
		if len(a.cert.SubjectKeyId) == 0 || len(next.cert.SubjectKeyId) == 0 ||
			bytes.Equal(a.cert.SubjectKeyId, next.cert.SubjectKeyId) {
			return nil, errors.New("cannot be told from that one, which has the same subject " +
				"and no key identifier of its own; give the next one another subject")
		}
	}
	return next, nil
}

// splitPEM keeps the key out of the chain, which every node and pod gets.
func splitPEM(text string) (pair Pair) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		switch {
		case block.Type == "CERTIFICATE":
			pair.Cert += encodePEM(block.Type, block.Bytes)
		case strings.HasSuffix(block.Type, "PRIVATE KEY") && pair.Key == "":
			pair.Key = encodePEM(block.Type, block.Bytes)
		}
	}
	return pair
}
