#!/bin/bash
# Usage: converge-units.sh [--no-block] start|restart|reload-or-restart UNIT...
# Brings each unit to the state that its files ask for now, whichever config they are from.
set -euo pipefail
options=()
if [[ $1 == --* ]]; then
	options=("$1")
	shift
fi
verb=$1
shift

declare -A is
to_stop=()
to_run=()

sort_unit() {
	if [[ ${is[LoadState]} == not-found || ${is[LoadState]} == masked ]]; then
		to_stop+=("${is[Id]}")
	elif [[ ${is[WantedBy]}${is[RequiredBy]} ]]; then
		to_run+=("${is[Id]}")
	elif [[ ${is[UnitFileState]} == disabled ]]; then
		to_stop+=("${is[Id]}")
	elif [[ ${is[ActiveState]} == active ]]; then
		# It starts on demand.
		to_run+=("${is[Id]}")
	fi
}

shown=$(systemctl show --property=Id,LoadState,ActiveState,UnitFileState,WantedBy,RequiredBy -- "$@")
while IFS='=' read -r property value; do
	if [[ $property ]]; then
		is[$property]=$value
	else
		sort_unit
	fi
done <<<"$shown"$'\n'

# Each of these fails only for a unit that systemd has already forgotten.
if ((${#to_stop[@]} > 0)); then
	systemctl stop -- "${to_stop[@]}" 2>/dev/null || true
fi
# This also lifts the limit on starts, which a unit may have reached with the other config.
systemctl reset-failed -- "$@" 2>/dev/null || true

if ((${#to_run[@]} > 0)); then
	systemctl "${options[@]}" "$verb" -- "${to_run[@]}"
fi
