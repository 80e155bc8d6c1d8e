# Bash completion for cycbpf. Commands, options and choices are asked of the program itself.
# shellcheck disable=SC2207

# The values of an option that takes one of a few: a wrong one makes the program list them.
_cycbpf_choices() {
	"$@" 2>&1 | sed -n 's/.*[Ii]t takes \(.*\) (see .*/\1/p' | tr -d ,
}

_cycbpf_value() {
	local option=$1 before=

	case $option in
	--view | --format | --source | --percentage | --sort)
		[[ $cur != *,* ]] || before=${cur%,*},
		COMPREPLY=($(compgen -P "$before" -W "$(_cycbpf_choices "${program[@]}" "$option=?" -- /dev/null)" \
			-- "${cur##*,}"))
		;;
	-p | --pid) _pids ;;
	--cgroup)
		[[ $cur ]] || cur=/sys/fs/cgroup/
		_filedir -d
		;;
	*)
		case $(sed -nE "s/^ +(-., )?($option|$option, --[a-z-]+)=([A-Z]+).*/\\3/p" <<<"$help") in
		FILE | OUT) _filedir ;;
		DIR) _filedir -d ;;
		"") return 1 ;;
		esac
		;;
	esac
	return 0
}

_cycbpf() {
	local cur prev words cword split help i
	_init_completion -s || return

	for ((i = 1; i < cword; i++)); do
		if [[ ${words[i]} == -- && ${words[1]} == @(-*|top|agent) ]]; then
			_command_offset $((COMP_CWORD - cword + i + 1))
			return
		fi
	done

	local program=("${words[0]/#\~/$HOME}")
	[[ $cword -eq 1 || ${words[1]} == -* ]] || program+=("${words[1]}")
	help=$("${program[@]}" --help 2>/dev/null)

	if [[ $prev == -?* && $prev != *[!a-zA-Z-]* ]] && _cycbpf_value "$prev" || $split; then
		return
	elif [[ $cur == -* ]]; then
		COMPREPLY=($(compgen -W "$(sed -nE 's/^ {2,6}(-., )?(--[a-z-]+).*/\2/p' <<<"$help")" -- "$cur"))
	elif ((cword == 1)); then
		COMPREPLY=($(compgen -W "$(sed -nE '/^Other commands/,$s/^  cycbpf ([a-z]+) .*/\1/p' <<<"$help")" \
			-- "$cur"))
	else
		_filedir
	fi
}

complete -F _cycbpf cycbpf
