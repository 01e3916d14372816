package manifest

import (
	"github.com/parbake/parbake/internal/part/kubedoc"
	"github.com/parbake/parbake/internal/part/kubekind"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
	"github.com/parbake/parbake/pkg/diag"
)

// A checker gathers the objects of all the files, since one may need what another makes.
type checker struct {
	cluster *cluster.Cluster
	server  kubekind.Server
	flags   podflags.Flags

	objects    []*object
	emptyFiles []string
	// incomplete says that something could not be read, which may have made whatever seems to be missing.
	incomplete bool

	problems diag.List
}

// An object is one thing that kubectl sends to the API server.
type object struct {
	kubedoc.Value
	apiVersion, group, kind string
	name, namespace         string

	scope scope
}

// A scope says whether the objects of a kind live in namespaces.
type scope int

const (
	unknownScope scope = iota
	clusterWide
	namespaced
)

func newChecker(c *cluster.Cluster) *checker {
	flags := podflags.APIServer(c)
	return &checker{
		cluster: c,
		flags:   flags,
		server: kubekind.Server{
			Minor:         c.Kubernetes.Version.Minor,
			RuntimeConfig: flags.Get("runtime-config").Value,
		},
	}
}

func (c *checker) check() {
	c.checkEmptyFiles()
	c.checkAPIs()
	serviceNetworks := c.serviceNetworks()
	for _, o := range c.objects {
		c.checkName(o)
		c.checkMetadata(o.Get("metadata"))
		c.checkExported(o)
		c.checkCharacters(o.Value)
		switch {
		case o.is("", "ConfigMap"):
			c.checkData(o, "data", "binaryData")
		case o.is("", "Secret"):
			c.checkData(o, "stringData", "data")
		case o.is("", "Service"):
			c.checkService(o, serviceNetworks)
		default:
			c.checkWorkload(o)
		}
	}
	c.checkNamespaces()
	c.checkDuplicates()
	c.checkHardening()
}

func (o *object) is(group, kind string) bool { return o.group == group && o.kind == kind }

// report adds a problem at a value.
func (c *checker) report(r rule.Rule, v kubedoc.Value, format string, args ...any) {
	c.problems.Add(r.Problem(v.Pos(), v.Path, format, args...))
}

// reportKey adds a problem at a value's key.
func (c *checker) reportKey(r rule.Rule, v kubedoc.Value, format string, args ...any) {
	c.problems.Add(r.Problem(v.KeyPos(), v.Path, format, args...))
}

func (c *checker) apiServerFlag(name string) string {
	return c.flags.Get(name).Value
}
