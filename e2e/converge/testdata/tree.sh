#!/bin/bash
# Prints each path that can be written, a tab, and all that matters about it. A path may have several lines.
cd /
roots=()
for root in /*; do
	case $root in
	/dev | /proc | /run | /sys | /sysroot | /tmp | /usr) ;;
	*) roots+=("$root") ;;
	esac
done
find "${roots[@]}" \
	-type d -printf '%p\tdirectory %m %u:%g\n' -o \
	-type l -printf '%p\tlink to %l\n' -o \
	-printf '%p\tfile %m %u:%g with %n names\n'
accounts='/etc/\(passwd\|shadow\|group\|gshadow\)'
find "${roots[@]}" -type f ! -regex "$accounts" -exec sha256sum --zero {} + |
	sed -zE 's/^(.{12}).{54}(.*)/\2\t\1\n/' | tr -d '\0'
# Accounts are in the order in which they were made, and a system account takes the next free id.
cut -d: -f1,5- /etc/passwd | sort | sed 's|^|/etc/passwd\t|'
cut -d: -f1,4 /etc/group | sort | sed 's|^|/etc/group\t|'
