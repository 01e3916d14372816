package disks_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/standin"
	"github.com/parbake/parbake/e2e/internal/suite"
)

// On Fedora CoreOS, /mnt and /srv are links.
const fiveDisks = `disks:
  - {device: /dev/disk/by-path/data, mount: /srv/data, options: [noatime]}
  - {device: /dev/disk/by-path/scratch, mount: /mnt/scratch-1, wipe: true}
  - {device: /dev/disk/by-path/etcd, mount: /var/lib/etcd}
  - {device: /dev/disk/by-path/docker, mount: /var/lib/docker}
  - {device: /dev/disk/by-path/log, mount: /var/log}`

const filesOnDisk = `storage:
  files:
    - {path: /srv/data/conf/app.conf, mode: 0640, user: {id: 1234}, contents: {inline: from the config}}
`

const etcdctl = "PATH=$PATH:/opt/bin:/usr/local/bin parbake-etcdctl "

// step ends the test if a step fails, since each starts from the last.
func step(t *testing.T, name string, run func(*testing.T)) {
	t.Helper()
	t.Log(name)
	if run(t); t.Failed() {
		t.FailNow()
	}
}

func TestLifeOfDataDisks(t *testing.T) {
	for _, shape := range suite.Shapes(standin.FCOS) {
		t.Run(string(shape), func(t *testing.T) {
			s := newSite(t, shape, fiveDisks, filesOnDisk, "data", "scratch", "etcd", "docker", "log")
			step(t, "the first boot formats them", s.checkFirstBoot)
			step(t, "a reboot erases nothing", s.checkReboot)
			step(t, "after a re-image, what needs a missing disk waits", s.checkMissing)
			step(t, "the disks come late, with their data", s.checkLate)
			step(t, "Docker stops if a disk is unmounted", s.checkUnmount)
		})
	}
}

func (s *site) checkFirstBoot(t *testing.T) {
	s.network.Run(t, "mkswap", s.disks["scratch"].Device)
	s.PowerOn(t)
	s.awaitHealthy(t)
	for name, folder := range map[string]string{
		"data": "/srv/data", "scratch": "/mnt/scratch-1", "etcd": "/var/lib/etcd/member",
		"docker": "/var/lib/docker/volumes", "log": "/var/log/journal/*/system.journal",
	} {
		s.Expect(t, "findmnt --noheadings --output SOURCE --target "+folder+" | tail -1", s.disks[name].Device)
	}
	s.Expect(t, "findmnt --noheadings --output OPTIONS /srv/data | grep -o noatime", "noatime")
	s.Expect(t, "ls -A /mnt/scratch-1", "")
	s.Expect(t, "cd /srv/data/conf; stat -c '%u %a' app.conf; cat app.conf", "1234 640\nfrom the config")

	s.Run(t, "echo mine | tee /srv/data/{mine,conf/app.conf} /mnt/scratch-1/mine; chown 4321 /srv/data")
	s.Run(t, etcdctl+"put mine kept")
	s.LoadBusybox(t)
}

func (s *site) checkReboot(t *testing.T) {
	s.Reboot(t)
	s.awaitHealthy(t)
	s.Expect(t, "cat /srv/data/{mine,conf/app.conf} /mnt/scratch-1/mine", "mine\nmine\nmine")
	s.Run(t, "sync --file-system /srv/data /var/lib/docker /var/log")
}

func (s *site) checkMissing(t *testing.T) {
	s.reimage(t)
	s.Detach(t, byPath+"etcd")
	s.Detach(t, byPath+"docker")
	s.PowerOn(t)
	s.awaitSSH(t)
	awaitReport(t, &s.Shell, "var-lib-etcd", byPath+"etcd does not exist")
	awaitReport(t, &s.Shell, "var-lib-docker", byPath+"docker does not exist")
	s.Await(t, patience, "systemctl is-active parbake-download")
	s.Expect(t, "systemctl is-active etcd containerd docker || true", "inactive\ninactive\ninactive")
	s.Expect(t, "find /var/lib/{etcd,docker} -mindepth 1", "")
	expectLocked(t, &s.Shell, "/var/lib/docker")
}

func (s *site) checkLate(t *testing.T) {
	s.Attach(t, byPath+"etcd", s.disks["etcd"])
	s.Await(t, patience, "systemctl is-active etcd")
	s.Expect(t, "systemctl is-active containerd || true", "inactive")
	s.Attach(t, byPath+"docker", s.disks["docker"])
	s.awaitHealthy(t)

	s.Expect(t, "cat /srv/data/{mine,conf/app.conf}", "mine\nfrom the config")
	s.Expect(t, "stat -c %u /srv/data", "4321")
	s.Expect(t, "ls -A /mnt/scratch-1", "")
	s.Expect(t, etcdctl+"get mine --print-value-only", "kept")
	s.Expect(t, "docker run --rm busybox echo kept", "kept")
}

func (s *site) checkUnmount(t *testing.T) {
	s.Run(t, "umount /srv/data")
	s.Await(t, patience, "[[ $(systemctl is-active docker 'parbake-disk-*srv-data.service' | sort -u) == inactive ]]")
	expectLocked(t, &s.Shell, "/srv/data")
	s.Run(t, "systemctl start docker")
	s.Expect(t, "cat /srv/data/mine", "mine")
}

func TestUnknownContentsAreLeftAlone(t *testing.T) {
	const settings = `disks:
  - {device: /dev/disk/by-path/gpt, mount: /var/gpt}
  - {device: /dev/disk/by-path/btrfs, mount: /var/btrfs}
  - {device: /dev/disk/by-path/twice, mount: /var/twice}
  - {device: /dev/disk/by-id/twice, mount: /var/again, wipe: true}
  - {device: /dev/disk/by-path/log, mount: /var/log}`
	// The boot would wait 45 s for /var/log.
	const impatient = `systemd:
  units:
    - {name: var-log.mount, dropins: [{name: soon.conf, contents: "[Unit]\nJobTimeoutSec=2\n"}]}`
	s := newSite(t, standin.Flatcar, settings, impatient, "gpt", "btrfs", "twice", "log")
	s.network.Run(t, "sgdisk", "--new=1", s.disks["gpt"].Device)
	s.network.Run(t, "mkfs.btrfs", "--quiet", s.disks["btrfs"].Device)
	s.network.Run(t, "mkfs.ext4", "-q", s.disks["twice"].Device)
	s.Attach(t, "/dev/disk/by-id/twice", s.disks["twice"])
	s.Detach(t, byPath+"log")
	signatures := func() string {
		return s.network.Run(t, "wipefs", s.disks["gpt"].Device, s.disks["btrfs"].Device, s.disks["twice"].Device)
	}
	before := signatures()

	s.PowerOn(t)
	s.awaitSSH(t)
	awaitReport(t, &s.Shell, "var-gpt", "gpt, and not ext4")
	awaitReport(t, &s.Shell, "var-btrfs", "holds btrfs, and not ext4")
	awaitReport(t, &s.Shell, "var-again", "another of this node")
	awaitReport(t, &s.Shell, "var-log", "does not exist")
	if after := signatures(); after != before || !strings.Contains(after, "btrfs") {
		t.Errorf("the disks held\n%s\nand now hold\n%s", before, after)
	}
	expectLocked(t, &s.Shell, "/var/log/journal")
	s.Expect(t, "find /var/log -name '*.journal'", "")

	t.Log("the remedy works, and the journal moves to a disk that comes late")
	s.Run(t, "wipefs --all "+byPath+"btrfs")
	s.Await(t, patience, "findmnt --types ext4 /var/btrfs")
	s.Attach(t, byPath+"log", s.disks["log"])
	s.Await(t, patience, "findmnt /var/log; ls /var/log/journal/*/system.journal")
}
