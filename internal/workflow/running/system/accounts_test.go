package system_test

import (
	"strings"
	"testing"
)

func users(list string) string { return `"passwd": {"users": [` + list + `]}` }

// etc is a node with these accounts. None has a password.
func etc(passwd, group string) answers {
	node := answers{"file /etc/passwd": passwd, "file /etc/group": group}
	for line := range strings.Lines(passwd) {
		name, _, _ := strings.Cut(line, ":")
		node["password /etc/shadow:"+name] = "*"
	}
	for line := range strings.Lines(group) {
		name, _, _ := strings.Cut(line, ":")
		node["password /etc/gshadow:"+name] = "*"
	}
	return node
}

func TestAccounts(t *testing.T) {
	const annsLine = "ann:x:1000:1000::/home/ann:/bin/bash\n"
	ann := users(`{"name": "ann"}`)
	hasAnn := etc(annsLine, "ann:x:1000:\nwheel:x:10:\n")
	check(t, map[string]testCase{
		"the same":          {change{os: "flatcar", from: ann, to: ann, node: hasAnn}, nil},
		"another's account": {change{os: "flatcar", node: hasAnn}, nil},
		"a new user": {
			change{os: "fcos", to: users(`{"name": "ann", "uid": 7, "system": true, "groups": ["wheel", "adm"]}`)},
			lines("live user:ann missing",
				"  add-user ann /var/home/ann --password * --uid 7 --groups adm,wheel "+
					"--shell /bin/bash --create-home --system"),
		},
		"an edit by hand": {
			change{os: "flatcar", from: ann, to: ann, node: etc(annsLine, "ann:x:1000:\nwheel:x:10:ann\n")},
			lines("live user:ann changed groups wheel, not none", "  change-user ann /home/ann --groups"),
		},
		"a dropped user": {
			change{os: "flatcar", from: ann, node: hasAnn},
			lines("live user:ann unwanted", "  remove-user ann"),
		},
		"a dropped user whose group stays": {
			change{os: "flatcar", from: ann, to: `"passwd": {"groups": [{"name": "ann"}]}`, node: hasAnn},
			lines("live user:ann unwanted", "  remove-user ann", "  add-group ann --password * --gid 1000"),
		},
		"another primary group": {
			change{os: "flatcar", from: ann, to: users(`{"name": "ann", "primaryGroup": "wheel"}`), node: hasAnn},
			lines("live user:ann changed primary group 1000, not wheel",
				"  change-user ann /home/ann --gid wheel", "  remove-group ann"),
		},
		"a group that takes the ID of another": {
			change{
				os:   "flatcar",
				from: `"passwd": {"groups": [{"name": "old", "gid": 9}]}`,
				to:   `"passwd": {"groups": [{"name": "new", "gid": 9}]}`,
				node: etc("", "old:x:9:\n"),
			},
			lines("live group:old unwanted", "  remove-group old",
				"live group:new missing", "  add-group new --password * --gid 9"),
		},
		"core, as Flatcar ships it": {
			change{
				os:   "flatcar",
				from: users(`{"name": "core", "shell": "/bin/sh", "groups": ["sudo"]}`),
				node: etc("core:x:500:500:Flatcar Admin:/home/core:/bin/sh\n", "core:x:500:\nsudo:x:150:core\n"),
			},
			lines("live user:core changed shell /bin/sh, not /bin/bash; groups sudo, not wheel",
				"  change-user core /home/core --shell /bin/bash --groups wheel"),
		},
		"core, with the groups of Fedora's base config": {
			change{
				os: "fcos",
				to: users(`{"name": "core", "groups": ["docker"]}`),
				node: etc("core:x:1000:1000:CoreOS Admin:/var/home/core:/bin/bash\n",
					"core:x:1000:\nadm:x:4:core\nsudo:x:16:core\nsystemd-journal:x:190:core\nwheel:x:10:core\n"+
						"docker:x:9:core\n"),
			},
			nil,
		},
	})
}

func TestAHashIsOnlyInTheInput(t *testing.T) {
	const hash = "$6$salt$hash"
	c := change{os: "fcos", to: `"passwd": {
		"users": [{"name": "ann", "passwordHash": "` + hash + `"}],
		"groups": [{"name": "ops", "passwordHash": "` + hash + `"}]}`}
	steps := c.steps(t)
	if text := describe(steps); len(steps) != 2 || strings.Contains(text, hash) {
		t.Fatalf("got:\n%s", text)
	}
	for _, s := range steps {
		if input := s.Actions[len(s.Actions)-1].Do.Input; string(input) != hash {
			t.Errorf("%s has the input %q", s.Name, input)
		}
	}
}
