package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/parbake/parbake/internal/workflow/running/etcdapi"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/pkg/cluster"
)

// A directory is what the API and etcd know of the cluster's machines.
type directory struct {
	nodes           []kubeapi.Node
	members         []etcdapi.Member
	apiErr, etcdErr error
}

// A contact is the outcome of the first attempt to log in to a node. Its shell is nil if that failed.
type contact struct {
	name  string
	shell remote.Shell
}

// An inquiry is a question that any one of some nodes can answer. They are asked in the order in which
// they let parbake in, so a node that is off holds nothing up.
type inquiry chan contact

func newInquiry(nodes []*cluster.Node) inquiry { return make(inquiry, len(nodes)) }

// firstAnswer needs a contact from each node of the inquiry. With no nodes there is no answer, and no error.
func firstAnswer[T any](
	ctx context.Context, q inquiry, ask func(context.Context, remote.Shell) (T, error),
) (none T, failure error) {
	for range cap(q) {
		c := <-q
		if c.shell == nil {
			continue
		}
		answer, err := ask(ctx, c.shell)
		if err == nil {
			return answer, nil
		}
		if failure == nil {
			failure = fmt.Errorf("%s: %w", c.name, err)
		}
	}
	if failure == nil && cap(q) > 0 {
		failure = errors.New("none of the nodes that run it can be reached")
	}
	return none, failure
}

// A listing is what the directory has under one name.
type listing struct {
	kube   *kubeapi.Node
	member *etcdapi.Member
}

// byName has its keys in lower case, as Kubernetes has the names of Nodes.
func (d *directory) byName(c *cluster.Cluster) map[string]listing {
	listings := make(map[string]listing, len(d.nodes))
	for i, n := range d.nodes {
		listings[n.Name] = listing{kube: &d.nodes[i]}
	}
	for i, member := range d.members {
		name := strings.ToLower(memberName(c, member))
		listings[name] = listing{kube: listings[name].kube, member: &d.members[i]}
	}
	return listings
}

// nameAt returns the name of the Node or member with that address, or nothing.
func (d *directory) nameAt(address netip.Addr) string {
	for _, n := range d.nodes {
		if n.Address == address {
			return n.Name
		}
	}
	for _, member := range d.members {
		if member.Address == address {
			return member.Name
		}
	}
	return ""
}

// memberName also names a member that has been added, and has never started.
func memberName(c *cluster.Cluster, member etcdapi.Member) string {
	if member.Name != "" {
		return member.Name
	}
	for _, n := range c.EtcdMembers() {
		if n.AccessAddress() == member.Address {
			return n.Name
		}
	}
	return fmt.Sprintf("etcd-%x", member.ID)
}
