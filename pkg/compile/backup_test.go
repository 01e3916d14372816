package compile_test

import (
	"testing"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile"
)

func TestAMemberInMemoryIsToldToCopyItsBackupsAway(t *testing.T) {
	for backup, warns := range map[string]bool{"{}": true, "{command: [scp, $SNAPSHOT, 'b.test:']}": false} {
		c := load(t, folder(t, map[string]string{"cluster.yaml": oneNode + "etcd: {backup: " + backup + "}"}))
		compiler, _ := compile.New(c, nil)
		_, problems := compiler.Live(c.Nodes[0])
		if got := len(problems) == 1 && problems[0].Rule == rule.BackupInMemory.Name; got != warns {
			t.Errorf("%s: got %v", backup, problems)
		}
		if _, problems := compiler.Installer(c.Nodes[0]); len(problems) > 0 {
			t.Errorf("%s: the installer draws %v", backup, problems)
		}
	}
}
