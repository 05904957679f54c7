# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# bash completion for mcgtool. The program knows its own options, so this only asks it.

_mcgtool() {
	local typed=${COMP_LINE:0:COMP_POINT} current offer words
	# COMP_WORDS is also split at = and :, which belong to settings and addresses.
	current=${typed##*[[:space:]]}
	read -ra words <<<"${typed%"$current"}"
	if [[ $current == --*=* ]]; then
		words+=("${current%%=*}")
		current=${current#*=}
	fi

	COMPREPLY=()
	while IFS= read -r offer; do
		case $offer in
		:file) compopt -o default ;;
		:directory) compopt -o dirnames ;;
		-*) [[ $current != -* || $offer != "$current"* ]] || COMPREPLY+=("$offer") ;;
		# readline replaces only what follows the last = or :, which it passes as $2.
		?*) [[ $offer != "$current"* ]] || COMPREPLY+=("${offer#"${current%"$2"}"}") ;;
		esac
	done < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
	[[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace
}

complete -F _mcgtool mcgtool
