package cluster

// OIDC is an OpenID Connect provider whose tokens the API servers accept.
type OIDC struct {
	// Issuer is the provider's URL, exactly as its tokens have it.
	Issuer string `yaml:"issuer"`
	// ClientID is the audience for which a token must be issued.
	ClientID string `yaml:"clientID"`
	// CA is the private certificate authority that signed the provider's certificate.
	CA PEM `yaml:"ca"`
	// UsernameClaim is the claim that holds the user's name. Default: sub.
	UsernameClaim string `yaml:"usernameClaim"`
	// UsernamePrefix is put before each user's name.
	UsernamePrefix string `yaml:"usernamePrefix"`
	// GroupsClaim is the claim that lists the user's groups. Default: groups.
	GroupsClaim string `yaml:"groupsClaim"`
	// GroupsPrefix is put before each group's name.
	GroupsPrefix string `yaml:"groupsPrefix"`
	// RequiredClaims lists claims that a token must have, each with its value.
	RequiredClaims map[string]string `yaml:"requiredClaims"`
}

func (l *loader) completeOIDC() {}

func (l *loader) checkOIDC() {}
