package plan

import (
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/secrets"
)

// Trusted returns the keys that issue, and during a rotation also those that are only trusted.
func Trusted(keys Keys) []Keys {
	if other := alsoTrusted(keys); other != nil {
		return []Keys{keys, other}
	}
	return []Keys{keys}
}

func alsoTrusted(keys Keys) Keys {
	switch keys := keys.(type) {
	case *secrets.Bundle:
		if other := keys.AlsoTrusted(); other != nil {
			return other
		}
	case Placeholders:
		if keys.State.RotationStep != 0 {
			return Placeholders{State: cluster.SecretsState{Epoch: keys.State.Epochs()[1]}}
		}
	}
	return nil
}

// IsRotating reports whether the node trusts two sets of keys.
func (p *Plan) IsRotating() bool { return alsoTrusted(p.Keys) != nil }

// Trust returns the certificate by which the node trusts an authority, and notes its key in the node's record.
// During a rotation it returns two. The issuer's comes first, since kubeadm reads no other.
// Source: TryLoadCertFromDisk in cmd/kubeadm/app/util/pkiutil/pki_helpers.go.
func (p *Plan) Trust(name secrets.Authority) string {
	issuer := anchorOf(p, p.Keys.Authority(name).Cert)
	if issuer.fingerprint != "" {
		p.Facts[record.Authority(string(name))] = issuer.fingerprint
	}
	keys := alsoTrusted(p.Keys)
	if keys == nil {
		return issuer.cert
	}
	other := anchorOf(p, keys.Authority(name).Cert)
	if other == issuer {
		return issuer.cert // the user keeps an authority of their own
	}
	if other.fingerprint != "" {
		p.Facts[record.AlsoTrusted(string(name))] = other.fingerprint
	}
	return issuer.cert + other.cert
}

type anchor struct{ cert, fingerprint string }

var anchorOf = Shared(func(_ *cluster.Cluster, chain string) anchor {
	cert := secrets.Pair{Cert: chain}.FirstCert()
	return anchor{cert: cert, fingerprint: record.Fingerprint(cert)}
})

// Chains is Trust for pods and kubeconfigs, which get each authority's whole chain.
func Chains(keys Keys, name secrets.Authority) string {
	chains := keys.Authority(name).Cert
	if other := alsoTrusted(keys); other != nil && other.Authority(name).Cert != chains {
		chains += other.Authority(name).Cert
	}
	return chains
}

// epochFacts are what every node's record says of its keys, since even one that trusts no authority has a host key.
func epochFacts(keys Keys) record.Facts {
	epochs := []int{keys.Epoch()}
	if other := alsoTrusted(keys); other != nil {
		epochs = append(epochs, other.Epoch())
	}
	facts := record.Facts{}
	facts.SetEpochs(epochs)
	return facts
}
