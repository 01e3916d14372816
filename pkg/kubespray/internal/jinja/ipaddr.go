package jinja

import (
	"math/big"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

// addressFilter is the ipaddr family of the ansible.utils collection. Its
// filters answer false, not an error, for what is no address or out of range.
func (c call) addressFilter(name string) (any, bool) {
	var apply func(a address) any
	switch name {
	case "ipaddr", "ipv4", "ipv6":
		query := c.text(c.arg(0, "query", ""))
		apply = func(a address) any {
			if name == "ipv4" && !a.Addr().Is4() || name == "ipv6" && !a.Addr().Is6() {
				return false
			}
			return a.query(query)
		}
	case "ipwrap":
		return c.wrap(c.input), true
	case "ipmath":
		apply = func(a address) any { return orFalse(advance(a.Addr(), big.NewInt(c.count(0)))) }
	case "nthhost":
		apply = func(a address) any { return orFalse(a.nth(big.NewInt(c.count(0)))) }
	case "next_nth_usable":
		apply = func(a address) any { return a.usable(c.count(0)) }
	case "previous_nth_usable":
		apply = func(a address) any { return a.usable(-c.count(0)) }
	case "ipsubnet":
		apply = func(a address) any { return a.subnet(c) }
	case "network_in_network":
		apply = func(a address) any {
			inner, ok := parseAddress(c.text(c.need(0)))
			return ok && a.Contains(inner.Addr()) && inner.Bits() >= a.Bits()
		}
	default:
		return nil, false
	}
	one := func(value any) any {
		if a, ok := parseAddress(c.text(value)); ok {
			return apply(a)
		}
		return false
	}
	list, isList := c.input.([]any)
	if !isList {
		return one(c.input), true
	}
	kept := []any{}
	for _, item := range list {
		if result := one(item); python.Truthy(result) {
			kept = append(kept, result)
		}
	}
	return kept, true
}

// count reads an argument that inventories write as a number or as its digits.
func (c call) count(position int) int64 {
	n, err := strconv.ParseInt(c.text(c.need(position)), 10, 64)
	if err != nil {
		fail("expected a whole number as the argument of an address filter")
	}
	return n
}

func (c call) wrap(value any) any {
	if list, ok := value.([]any); ok {
		wrapped := make([]any, len(list))
		for i, item := range list {
			wrapped[i] = c.wrap(item)
		}
		return wrapped
	}
	text := c.text(value)
	if a, ok := parseAddress(text); ok && a.Addr().Is6() {
		host, _, _ := strings.Cut(text, "/")
		return "[" + host + "]" + text[len(host):]
	}
	return value
}

// address is an address with its prefix, which is the longest if none was written.
type address struct {
	netip.Prefix
	written string
}

func parseAddress(text string) (address, bool) {
	host, mask, hasMask := strings.Cut(text, "/")
	addr, err := netip.ParseAddr(host)
	bits := addr.BitLen()
	if dotted := net.ParseIP(mask).To4(); dotted != nil {
		bits, _ = net.IPMask(dotted).Size()
	} else if hasMask && err == nil {
		bits, err = strconv.Atoi(mask)
	}
	a := address{netip.PrefixFrom(addr, bits), text}
	if hasMask {
		a.written = a.String()
	}
	return a, err == nil && a.IsValid()
}

func (a address) size() *big.Int {
	return new(big.Int).Lsh(big.NewInt(1), uint(a.Addr().BitLen()-a.Bits()))
}

// advance returns the zero Addr if it runs off either end of the address space.
func advance(from netip.Addr, by *big.Int) netip.Addr {
	bytes := from.AsSlice()
	sum := new(big.Int).SetBytes(bytes)
	if sum.Add(sum, by); sum.Sign() < 0 || sum.BitLen() > from.BitLen() {
		return netip.Addr{}
	}
	addr, _ := netip.AddrFromSlice(sum.FillBytes(bytes))
	return addr
}

// nth counts from the start of the network, or from its end if n is negative.
func (a address) nth(n *big.Int) netip.Addr {
	if n.Sign() < 0 {
		n = new(big.Int).Add(n, a.size())
	}
	if addr := advance(a.Masked().Addr(), n); a.Contains(addr) {
		return addr
	}
	return netip.Addr{}
}

func orFalse[T interface {
	IsValid() bool
	String() string
}](value T) any {
	if !value.IsValid() {
		return false
	}
	return value.String()
}

func (a address) usable(offset int64) any {
	addr := advance(a.Addr(), big.NewInt(offset))
	if !a.Contains(addr) || addr == a.Masked().Addr() || !a.Contains(addr.Next()) {
		return nil
	}
	return addr.String()
}

func (a address) subnet(c call) any {
	if len(c.args) == 0 {
		return a.Masked().String()
	}
	bits := int(c.count(0))
	if a.IsSingleIP() && len(c.args) > 1 {
		fail("ipsubnet with an index is supported here only on a network")
	}
	if a.IsSingleIP() {
		return orFalse(netip.PrefixFrom(a.Addr(), bits).Masked())
	}
	if bits < a.Bits() || bits > a.Addr().BitLen() {
		return false
	}
	if len(c.args) == 1 {
		return new(big.Int).Lsh(big.NewInt(1), uint(bits-a.Bits())).String()
	}
	offset := big.NewInt(c.count(1))
	return orFalse(netip.PrefixFrom(a.nth(offset.Lsh(offset, uint(a.Addr().BitLen()-bits))), bits))
}

func (a address) query(query string) any {
	if n, ok := new(big.Int).SetString(query, 10); ok {
		if a.IsSingleIP() {
			return a.written
		}
		return orFalse(netip.PrefixFrom(a.nth(n), a.Bits()))
	}
	when := func(condition bool, value any) any {
		if !condition {
			return nil
		}
		return value
	}
	isNetwork := !a.IsSingleIP() && a.Prefix == a.Masked()
	hasRoom := a.Addr().BitLen()-a.Bits() > 1
	var reserved int64 // addresses at each end that no host may have
	if hasRoom {
		reserved = 1
	}
	switch query {
	case "":
		return a.written
	case "bool":
		return true
	case "address", "ip":
		return when(!isNetwork || !hasRoom || a.Addr().Is6(), a.Addr().String())
	case "address/prefix", "host/prefix":
		if isNetwork && hasRoom {
			return false
		}
		return a.String()
	case "host":
		return when(!isNetwork || !hasRoom, a.String())
	case "net":
		return when(isNetwork, a.String())
	case "cidr":
		return a.String()
	case "subnet", "network/prefix":
		return a.Masked().String()
	case "network":
		return a.Masked().Addr().String()
	case "prefix":
		return a.Bits()
	case "netmask":
		return net.IP(net.CIDRMask(a.Bits(), a.Addr().BitLen())).String()
	case "broadcast":
		return when(hasRoom, a.nth(big.NewInt(-1)).String())
	case "first_usable":
		return when(!a.IsSingleIP(), a.nth(big.NewInt(reserved)).String())
	case "last_usable":
		return when(!a.IsSingleIP(), a.nth(big.NewInt(-1-reserved)).String())
	case "size":
		if size := a.size(); size.IsInt64() {
			return int(size.Int64())
		}
		return a.size().String()
	case "private":
		return when(a.Addr().IsPrivate(), a.written)
	case "public":
		return when(a.Addr().IsGlobalUnicast() && !a.Addr().IsPrivate(), a.written)
	}
	network, ok := parseAddress(query)
	if !ok {
		fail("this query of ipaddr is not supported here")
	}
	return when(network.Contains(a.Addr()), a.written)
}
