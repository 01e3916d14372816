package stock

import (
	_ "embed"
	"fmt"
	"strconv"
)

//go:embed installer
var installer string

// InstallerSnippet is the body of a Butane file for install.butane. The stand-in has neither vendor's installer,
// so this puts a script in their place. It also holds off the reboot, which it notes in /run/systemctl.
var InstallerSnippet = fmt.Sprintf(`storage:
  files:
    - {path: /opt/standin/flatcar-install, mode: 0755, contents: {inline: %s}}
    - {path: /opt/standin/systemctl, mode: 0755, contents: {inline: %s}}
  links:
    - {path: /opt/standin/coreos-installer, target: flatcar-install}
systemd:
  units:
    - name: parbake-install.service
      dropins:
        - name: standin.conf
          contents: |
            [Service]
            Environment=PATH=/opt/standin:/usr/sbin:/usr/bin
`, strconv.Quote(installer), strconv.Quote("#!/bin/bash\necho \"$*\" >/run/systemctl\n"))
