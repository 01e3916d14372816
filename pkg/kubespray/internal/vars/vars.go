// Package vars works out the value of a variable on a host, on demand: the
// inventory's definition or else Kubespray's default, with its templates evaluated.
package vars

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/inventory"
	"github.com/parbake/parbake/pkg/kubespray/internal/jinja"
	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

// Limits on evaluation. Budgets count steps and bytes.
const (
	maxChain     = 64
	valueBudget  = 4 << 20
	importBudget = 128 << 20
)

// Value is a variable as one host sees it.
type Value struct {
	Name    string
	Data    any
	Def     *inventory.Var // nil unless the user set it
	Uses    []*Value       // the variables that its templates read
	Secret  bool           // it is, or is built from, a password or token
	PerHost bool           // hosts with the same groups may see it differently
}

// Error says which of the user's definitions could not be evaluated.
type Error struct {
	Def *inventory.Var
	Err error
}

func (e *Error) Error() string { return e.Def.Name + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Resolver evaluates and remembers variables. It is not safe for concurrent use.
type Resolver struct {
	inv       *inventory.Inventory
	engine    jinja.Engine
	budget    int
	defined   map[string]bool // by the user, anywhere
	hostLevel map[string]bool // on at least one single host
	results   map[scope]result
	members   map[string][]any
	chain     []scope // the definitions under evaluation
}

// scope is a definition and how widely its result holds: for one host, for one
// profile or, with neither, everywhere.
type scope struct {
	def     *inventory.Var
	host    *inventory.Host
	profile *inventory.Profile
}

type result struct {
	value *Value
	err   error
}

// NewResolver takes an inventory whose variables are loaded.
func NewResolver(inv *inventory.Inventory) *Resolver {
	r := &Resolver{
		inv: inv, budget: importBudget, defined: map[string]bool{}, hostLevel: map[string]bool{},
		results: map[scope]result{}, members: map[string][]any{},
	}
	for _, v := range inv.Vars {
		r.defined[v.Name] = true
		if v.Group == nil && !v.Extra {
			r.hostLevel[v.Name] = true
		}
	}
	return r
}

// Defined reports whether the user set any of the variables, on any host.
func (r *Resolver) Defined(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return r.defined[name] })
}

// Get returns a variable, or nil if neither the inventory nor Kubespray defines it.
func (r *Resolver) Get(host *inventory.Host, name string) (*Value, error) {
	var own *inventory.Var
	if r.defined[name] {
		own = r.inv.Lookup(host, name)
	}
	def := own
	if def == nil {
		def = defaults()[name]
		if def == nil {
			return nil, nil
		}
	}
	for _, s := range [...]scope{{def: def}, {def: def, profile: host.Profile}, {def: def, host: host}} {
		if known, ok := r.results[s]; ok {
			return known.value, known.err
		}
	}
	e := &evaluation{Resolver: r, host: host, value: &Value{Name: name, Def: own, Secret: IsSecret(name)}}
	err := e.run(def)
	s := scope{def: def}
	switch {
	case errors.Is(err, jinja.ErrRunaway) || !e.templated: // a runaway is not tried on the next host
	case e.value.PerHost:
		s.host = host
	default:
		s.profile = host.Profile
	}
	if _, placed := errors.AsType[*Error](err); err != nil && !placed && own != nil {
		err = &Error{own, err}
	}
	r.results[s] = result{e.value, err}
	return e.value, err
}

// evaluation is one definition being worked out for one host.
type evaluation struct {
	*Resolver
	host      *inventory.Host
	value     *Value
	templated bool
}

func (e *evaluation) run(def *inventory.Var) (err error) {
	link := scope{def: def, host: e.host}
	if start := slices.Index(e.chain, link); start >= 0 {
		var names []string
		for _, s := range e.chain[start:] {
			names = append(names, s.def.Name)
		}
		e.templated = true
		e.value.PerHost = true
		return fmt.Errorf("it refers to itself: %s -> %s", strings.Join(names, " -> "), def.Name)
	}
	if len(e.chain) == maxChain {
		e.templated = true
		e.value.PerHost = true
		return fmt.Errorf("variables refer to each other more than %d deep", maxChain)
	}
	if len(e.chain) == 0 {
		granted := min(valueBudget, e.budget)
		e.engine.Budget = granted
		defer func() { e.budget -= granted - e.engine.Budget }()
	}
	e.chain = append(e.chain, link)
	e.value.Data, err = e.render(def.Value)
	e.chain = e.chain[:len(e.chain)-1]
	return err
}

// render evaluates the templates in a value. A vault value stays as it is, to
// matter only to whoever needs that very part.
func (e *evaluation) render(value any) (_ any, err error) {
	e.budget--
	switch v := value.(type) {
	case python.Unsafe:
		return string(v), nil
	case string:
		if jinja.IsTemplate(v) {
			e.templated = true
			return e.engine.Render(v, hostNames{e, e.host})
		}
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			if list[i], err = e.render(item); err != nil {
				return nil, err
			}
		}
		return list, nil
	case *python.Dict:
		dict := &python.Dict{}
		for key, item := range v.All() {
			if item, err = e.render(item); err != nil {
				return nil, err
			}
			name, err := e.render(key)
			if err != nil {
				return nil, err
			}
			dict.Set(python.Str(name), item)
		}
		return dict, nil
	}
	return value, nil
}

var (
	secretName = regexp.MustCompile(`(?i)passw|passphrase|secret|token|credential` +
		`|(^|[_./-])(pass|pwd|psk|creds|apikey)($|[_.-])` +
		`|(api|private|access|certificate|encryption)[_-]?key`)
	harmlessName = regexp.MustCompile(`(?i)(file|dir|path|webhook|ttl|expiration|enabled|provider-config)$`)
)

// IsSecret reports whether a variable, key or flag of this name holds a password, token or key.
func IsSecret(name string) bool {
	switch name {
	case "ip", "access_ip", "ansible_host": // thousands of hosts have these
		return false
	}
	return secretName.MatchString(name) && !harmlessName.MatchString(name)
}

// IsUndefined reports whether a value failed for naming something that the inventory does not define.
func IsUndefined(err error) bool {
	_, undefined := errors.AsType[*jinja.UndefinedError](err)
	return undefined
}

// IsWithheld reports whether a value failed only for needing a vault value or a lookup.
func IsWithheld(err error) bool {
	return errors.Is(err, jinja.ErrVault) || errors.Is(err, jinja.ErrLookup)
}
