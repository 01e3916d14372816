package components_test

import (
	"bufio"
	"errors"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/e2e/internal/cache"
	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/mistake"
	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/internal/part/component"
	"github.com/parbake/parbake/internal/rulecase"
)

// etcdPrograms returns the bench's etcd of each minor.
func etcdPrograms(t *testing.T) map[int]string {
	paths := must(filepath.Glob(cache.Path("releases", "etcd", "*", "etcd")))(t)
	paths = append(paths, cache.Path("debian", "etcd", "etcd"))
	network := lab.NewNetwork(t)
	programs := map[int]string{}
	for _, path := range paths {
		var version catalog.Version
		check(t, version.UnmarshalText([]byte(strings.Fields(network.Run(t, path, "--version"))[2])))
		programs[version.Minor] = path
	}
	return programs
}

// startEtcd gives etcd its flags as a node does, and returns its log up to where it serves or exits.
func startEtcd(t *testing.T, network *lab.Network, program string, flags map[string]string) (log string, serves bool) {
	cmd := network.Command(program)
	cmd.Dir = t.TempDir()
	cmd.Env = cmd.Environ()
	for name, value := range flags {
		cmd.Env = append(cmd.Env, etcdVariable(name)+"="+value)
	}
	lines := bufio.NewScanner(must(cmd.StderrPipe())(t))
	check(t, cmd.Start())
	for !serves && lines.Scan() {
		log += lines.Text() + "\n"
		serves = strings.Contains(lines.Text(), "ready to serve client requests")
	}
	_ = cmd.Process.Kill() // it may have exited
	_ = cmd.Wait()
	return log, serves
}

func etcdVariable(flag string) string {
	return "ETCD_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

const ignoredByEtcd = "unrecognized environment variable"

// runEtcd is the judge that fails if the default etcd exits, or ignores a flag. Its timing is that of a lone member.
func runEtcd(t *testing.T, f mistake.Form) error {
	var file struct {
		Etcd struct {
			ExtraArgs map[string]string `yaml:"extraArgs"`
		}
	}
	check(t, yaml.Unmarshal([]byte(f.Files[rulecase.ClusterFile]), &file))
	program := cache.Path("releases", "etcd", catalog.DefaultEtcd().Tag(), "etcd")
	log, serves := startEtcd(t, lab.NewNetwork(t), program, file.Etcd.ExtraArgs)
	if !serves || strings.Contains(log, ignoredByEtcd) {
		return errors.New(log)
	}
	return nil
}

func TestEtcdTablesMatchThePrograms(t *testing.T) {
	programs := etcdPrograms(t)
	for _, release := range catalog.Etcd {
		t.Run(release.Series(), func(t *testing.T) {
			t.Parallel()
			program, network := programs[release.Minor], lab.NewNetwork(t)
			table := component.EtcdFlags.In(release.Minor)
			help := network.Run(t, program, "--help")

			// These end etcd before it reads its variables.
			asked := map[string]string{"config-file": "", "version": ""}
			// A value that no flag's type takes ends it right after.
			for _, minor := range catalog.Etcd {
				for name := range component.EtcdFlags.In(minor.Minor) {
					if _, ends := asked[name]; !ends {
						asked[name] = "?"
					}
				}
			}
			log, _ := startEtcd(t, network, program, asked)
			for name, value := range asked {
				_, isInTable := table[name]
				isIgnored := regexp.MustCompile(ignoredByEtcd + `.*"` + etcdVariable(name) + "=").MatchString(log)
				if value != "" && isIgnored == isInTable {
					t.Errorf("--%s: in the table is %t, and ignored by etcd is %t", name, isInTable, isIgnored)
				}
			}
			for name := range matches(`(?m)^ +--([a-z][\w-]+)()`, help) {
				if _, isInTable := table[name]; !isInTable && takesFlag(network, program, name) {
					t.Errorf("the table lacks --%s", name)
				}
			}

			gates := matches(`(\w+)=true\|false()`, help)
			delete(gates, "AllAlpha")
			delete(gates, "AllBeta")
			expectSame(t, "the feature gates", component.EtcdGates.In(release.Minor), gates)
		})
	}
}

// takesFlag asks etcd, whose help is written by hand, and names flags that it does not have.
func takesFlag(network *lab.Network, program, name string) bool {
	out, _ := network.Command(program, "--"+name+"=?", "--version").CombinedOutput()
	return !strings.Contains(string(out), "flag provided but not defined")
}
