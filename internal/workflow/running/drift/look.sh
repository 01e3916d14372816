#!/bin/bash
# Usage: look.sh VERB:PATH...
# Answers questions about paths, and writes nothing. Each field of the output ends with a NUL.
# It starts three programs at most, however many the questions are. What does not exist gets no answer.
export LC_ALL=C
shopt -s nullglob dotglob
described=() sha256=() sha512=()

describe() {
	local path
	for path; do
		if [[ -e $path || -L $path ]]; then
			described+=("$path")
		fi
	done
}

# print_texts PATH... prints each file up to its first NUL.
print_texts() {
	local path text
	for path; do
		if [[ -f $path ]]; then
			IFS= read -rd '' text <"$path" || true
			printf 'text\0%s\0%s\0' "$path" "$text"
		fi
	done
}

# print_digests ALGORITHM PATH...
print_digests() {
	if (($# > 1)); then
		printf 'digests\0%s\0' "$1"
		"$1sum" --zero "${@:2}"
		printf '\0'
	fi
}

for question; do
	path=${question#*:}
	case ${question%%:*} in
	stat) describe "$path" ;;
	sha256) if [[ -f $path && ! -L $path ]]; then sha256+=("$path"); fi ;;
	sha512) if [[ -f $path && ! -L $path ]]; then sha512+=("$path"); fi ;;
	read) print_texts "$path" ;;
	sample)
		children=("$path"/*)
		describe "${children[@]:0:1000}"
		;;
	read-children)
		describe "$path"/*
		print_texts "$path"/*
		;;
	links)
		for child in "$path"/* "$path"/*/*; do
			if [[ -L $child ]]; then
				described+=("$child")
			fi
		done
		;;
	esac
done

if ((${#described[@]})); then
	find "${described[@]}" -maxdepth 0 -ignore_readdir_race \
		-printf 'file\0%p\0%y\0%m\0%U\0%G\0%u\0%g\0%s\0%T@\0%D:%i\0%l\0'
fi
print_digests sha256 "${sha256[@]}"
print_digests sha512 "${sha512[@]}"
