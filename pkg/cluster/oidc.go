package cluster

import "github.com/parbake/parbake/internal/part/yamldoc"

// OIDC is an OpenID Connect provider whose tokens the API servers accept.
type OIDC struct {
	// Issuer is the provider's URL, exactly as its tokens have it. It must start with `https://`.
	Issuer string `yaml:"issuer"`
	// ClientID is the audience for which a token must be issued.
	ClientID string `yaml:"clientID"`
	// CA is the private certificate authority that signed the provider's certificate.
	// Without it, the API servers trust the system's authorities.
	CA PEM `yaml:"ca"`
	// UsernameClaim is the claim that holds the user's name. Default: sub.
	UsernameClaim string `yaml:"usernameClaim"`
	// UsernamePrefix is put before each user's name. Write `""` for none. Default: "oidc:".
	UsernamePrefix string `yaml:"usernamePrefix" spaces:"kept"`
	// GroupsClaim is the claim that lists the user's groups. Write `""` to take no groups. Default: groups.
	GroupsClaim string `yaml:"groupsClaim"`
	// GroupsPrefix is put before each group's name. Write `""` for none. Default: "oidc:".
	GroupsPrefix string `yaml:"groupsPrefix" spaces:"kept"`
	// RequiredClaims lists claims that a token must have, each with its value, which must be a string.
	RequiredClaims map[string]string `yaml:"requiredClaims" spaces:"kept"`
}

const oidcKey = "kubernetes.oidc"

func (l *loader) completeOIDC() {
	o := l.Kubernetes.OIDC
	if o == nil {
		return
	}
	setDefault(l, oidcKey+".usernameClaim", &o.UsernameClaim, "sub")
	setDefault(l, oidcKey+".usernamePrefix", &o.UsernamePrefix, "oidc:")
	setDefault(l, oidcKey+".groupsClaim", &o.GroupsClaim, "groups")
	setDefault(l, oidcKey+".groupsPrefix", &o.GroupsPrefix, "oidc:")
	// This is how --oidc-username-prefix says that there is none.
	if o.UsernamePrefix == "-" {
		o.UsernamePrefix = ""
	}
}

// checkOIDC leaves the values that the API server would refuse to the compiler's rules.
func (l *loader) checkOIDC() {
	o := l.Kubernetes.OIDC
	if o == nil || !l.needsKubeadm(oidcKey) {
		return
	}
	l.checkEmbeddedPEM(l.doc, oidcKey+".ca", o.CA)
	if o.GroupsClaim == "" {
		l.warnUnused("when groupsClaim is empty", oidcKey+".groupsPrefix")
	}
	if claims := l.doc.Get(oidcKey + ".requiredClaims"); claims.IsSet() && claims.Kind == yamldoc.Map {
		// To leave out a claim with no value would let in more people than were meant.
		for _, claim := range claims.Items {
			if claim.Name == "" || !claim.IsSet() {
				l.problems.Errorf(claim.KeyPos(), claim.Path,
					"a required claim needs a name and a value; write it like \"hd: corp.example\"")
			}
		}
	}
}
