package userdata

import (
	"encoding/json"

	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
)

// BaseDropIn is the name of the drop-in of platform.SSHKeysUnit, which is all that AsBase adds to a config.
const BaseDropIn = "parbake-base.conf"

const sshKeysDropIn = `# The SSH keys of a base config count too, also when no user-data comes.
[Unit]
ConditionFirstBoot=yes

[Service]
ExecCondition=
`

// AsBase returns a config of spec 3.4.0 as Flatcar's base config, which works with user-data and without.
func AsBase(config []byte) ([]byte, error) {
	var node types.Config
	if err := json.Unmarshal(config, &node); err != nil {
		return nil, err
	}
	keys := types.Config{Systemd: types.Systemd{Units: []types.Unit{{
		Name:    platform.SSHKeysUnit,
		Dropins: []types.Dropin{{Name: BaseDropIn, Contents: new(sshKeysDropIn)}},
	}}}}
	return json.Marshal(v3_4.Merge(keys, node))
}
