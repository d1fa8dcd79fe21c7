# bash completion for tacho. The program itself knows the candidates: see tacho-complete(1).

_tacho() {
	local line=${COMP_LINE:0:COMP_POINT} words=() starts=() piece i

	# Join the pieces that bash has split at : and =, noting where each word starts.
	for ((i = 0; i <= COMP_CWORD; i++)); do
		if ((i == 0)) || [[ $line == [[:space:]]* ]]; then
			line=${line#"${line%%[![:space:]]*}"}
			words+=('') starts+=("$i")
		fi
		piece=${line:0:${#COMP_WORDS[i]}}
		words[-1]+=${piece//[\'\"\\]/}
		line=${line:${#piece}}
	done

	local kept=${words[-1]%"$2"} kind number candidate
	COMPREPLY=()
	{
		read -r kind number
		case $kind in
		files) compopt -o default ;;
		folders) compopt -o dirnames ;;
		program)
			if declare -F _command_offset >/dev/null; then
				_command_offset "${starts[number]}" </dev/null
			elif ((number == ${#words[@]} - 1)) && [[ $2 != */* ]]; then
				mapfile -t COMPREPLY < <(compgen -c -- "$2")
			else
				compopt -o default
			fi
			;;
		esac
		while IFS=$'\t' read -r candidate _; do
			COMPREPLY+=("${candidate#"$kept"}")
			[[ $candidate != *[/:] ]] || compopt -o nospace
		done
	} < <("${1/#\~\//$HOME/}" complete -- "${words[@]:1}" 2>/dev/null)
}

complete -F _tacho tacho
