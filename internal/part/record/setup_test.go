package record_test

import (
	"encoding/json"
	"testing"

	ignition "github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/record"
)

func setupOf(t *testing.T, text string) (trace string, private bool) {
	t.Helper()
	var config ignition.Config
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		t.Fatal(err)
	}
	setup, private := record.SetupOf(&config)
	data, _ := json.Marshal(setup)
	return string(data), private
}

// The digests are spelled out, since nodes keep them: with other ones, apply would ask for a re-image.
func TestSetupOf(t *testing.T) {
	const twoDisks = `{"storage":"sha256:de45ea469ef493d8132d48e0dccf105c"}`
	for _, test := range []struct {
		config, want string
		private      bool
	}{
		{config: `{"passwd": {"users": [{"name": "core", "sshAuthorizedKeys": ["a"]}]}}`, want: `{}`},
		{config: `{"ignition": {"timeouts": {"httpTotal": 9}}, "storage": {"files": [{"path": "/a"}]}}`, want: `{}`},
		{
			config: `{"passwd": {"users": [{"name": "core", "passwordHash": "x"}], "groups": [{"name": "ops"}]}}`,
			want:   `{"users":["core"],"groups":["ops"]}`,
		},
		{
			config: `{"kernelArguments": {"shouldExist": ["b", "a"], "shouldNotExist": ["c"]}}`,
			want:   `{"kernelArguments":["b","a"],"noKernelArguments":["c"]}`,
		},
		{config: `{"storage": {"disks": [{"device": "/dev/sdb"}, {"device": "/dev/sdc"}]}}`, want: twoDisks},
		{config: `{"storage": {"disks": [{"device": "/dev/sdc"}, {"device": "/dev/sdb"}]}}`, want: twoDisks},
		{
			config:  `{"storage": {"luks": [{"name": "data", "keyFile": {"source": "data:,guessable"}}]}}`,
			want:    `{"storage":"sha256:998a14923136bc911fd3737eb6491a0b"}`,
			private: true,
		},
		{
			config:  `{"ignition": {"config": {"merge": [{"source": "https://me:guessable@a.example"}]}}}`,
			want:    `{"remoteConfig":"sha256:8219f7d4733691e8054515d097477634"}`,
			private: true,
		},
	} {
		if got, private := setupOf(t, test.config); got != test.want || private != test.private {
			t.Errorf("%s:\n got %s, private %t\nwant %s, private %t",
				test.config, got, private, test.want, test.private)
		}
	}
}
