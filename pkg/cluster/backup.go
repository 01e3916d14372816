package cluster

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/parbake/parbake/internal/part/calendar"
	"github.com/parbake/parbake/internal/part/platform"
)

// EtcdBackup is a schedule of snapshots.
type EtcdBackup struct {
	// Schedule says when to save a snapshot, as systemd's `OnCalendar` does: `hourly`, `03:30` or `*:0/15`.
	// Default: daily.
	Schedule string `yaml:"schedule" spaces:"kept"`
	// Keep is how many snapshots each member keeps. Default: 7.
	Keep int `yaml:"keep"`
	// Path is the folder for the snapshots. Default: /var/backups/etcd.
	Path string `yaml:"path"`
	// Command is a program and its arguments, which copies each snapshot away. No shell reads them.
	// `$SNAPSHOT` stands for the snapshot's path.
	Command []string `yaml:"command" spaces:"kept"`
	// Env sets environment variables for the command, such as its credentials.
	Env map[string]Secret `yaml:"env"`
}

const backupKey = "etcd.backup"

func (l *loader) completeBackup() {
	b := l.Etcd.Backup
	if b == nil {
		return
	}
	b.Schedule = cmp.Or(strings.Join(strings.Fields(b.Schedule), " "), "daily")
	b.Path = path.Clean(cmp.Or(b.Path, "/var/backups/etcd"))
	setDefault(l, backupKey+".keep", &b.Keep, 7)
}

func (l *loader) checkBackup() {
	b := l.Etcd.Backup
	switch {
	case b == nil:
		return
	case l.Etcd.External != nil:
		l.keyErrorf(l.doc, backupKey, "no snapshot would be saved, since parbake runs no member of etcd.external; "+
			"remove this, and back that etcd up where it runs")
		return
	case len(l.etcd) == 0:
		l.keyErrorf(l.doc, backupKey, "no snapshot would be saved, since no node has the role etcd; remove this")
		return
	}
	if err := calendar.Check(b.Schedule, isTimezone); err != nil {
		l.errorf(l.doc, backupKey+".schedule", "%q is not a schedule: %v; "+
			`write it as systemd's OnCalendar, like daily, "03:30", "*:0/15" or "Sun 02:00 UTC"`, b.Schedule, err)
	}
	l.checkRange(l.doc, backupKey+".keep", b.Keep, 1, 10000)
	l.checkBackupPath(b.Path)
	l.checkBackupCommand(b.Command)
	l.checkBackupEnv(b)
}

func (l *loader) checkBackupPath(folder string) {
	const key, remedy = backupKey + ".path", "use a folder like /var/backups/etcd"
	if !pathPattern.MatchString(folder) {
		l.errorf(l.doc, key, "%q is not a plain absolute path; "+remedy, folder)
		return
	}
	for _, n := range l.etcd {
		system := platform.Of(n.OS)
		switch onDisk := system.RealDirectory(folder); {
		case platform.InTree(onDisk, EtcdDataDir):
			l.errorf(l.doc, key, "%s is in etcd's data folder, and would be wiped with it; "+remedy, folder)
		case platform.VanishingTree(onDisk) != "" || platform.InTree(onDisk, "/var/tmp"):
			l.errorf(l.doc, key, "files in %s do not last; "+remedy, folder)
		case system.ReadOnlyTree(onDisk) != "":
			l.errorf(l.doc, key, "%s cannot be written on %s; "+remedy, folder, system.Title)
		}
	}
}

func (l *loader) checkBackupCommand(words []string) {
	const key = backupKey + ".command"
	if len(words) == 0 {
		return
	}
	for i, word := range words {
		if hasPassword(word) {
			l.errorf(l.doc, item(key, i), "this URL holds a password, which every user of the node could read; "+
				"give it to the command in etcd.backup.env")
			return
		}
	}
	switch program := words[0]; {
	case strings.Contains(program, " "):
		l.errorf(l.doc, item(key, 0), "no shell splits this into words; "+
			`write a list, like [scp, $SNAPSHOT, "backup.example:"], or [sh, -c, "SCRIPT"]`)
	case !pathPattern.MatchString(program) && !programName.MatchString(program):
		l.errorf(l.doc, item(key, 0), "%q is not a program; write a name like scp, or an absolute path", program)
	}
}

var (
	programName   = regexp.MustCompile(`^\w[\w.+-]*$`)
	shellVariable = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

func hasPassword(word string) bool {
	u, err := url.Parse(word)
	if err != nil {
		return false
	}
	_, has := u.User.Password()
	return has
}

func (l *loader) checkBackupEnv(b *EtcdBackup) {
	if len(b.Command) == 0 {
		l.warnUnused("without etcd.backup.command", backupKey+".env")
	}
	for name := range b.Env {
		key := backupKey + ".env." + name
		switch {
		case !shellVariable.MatchString(name):
			l.keyErrorf(l.doc, key, "%q is not a variable's name; use letters, digits and underscores", name)
		case name == "PATH" || strings.HasPrefix(name, "ETCD") || strings.HasPrefix(name, "SNAPSHOT"):
			l.keyErrorf(l.doc, key, "the backup itself uses PATH, and the names that start with ETCD or SNAPSHOT; "+
				"give %s another name", name)
		}
		l.checkOneSource(l.doc, key)
	}
}
