#compdef cycbpf
# Zsh completion for cycbpf. Commands, options and choices are asked of the program itself.

local -a program specs names choices lines match mbegin mend
local line action dashes=${words[(i)--]}

if (( dashes < CURRENT )) && [[ $words[2] == (-*|top|agent) ]]; then
	shift $dashes words
	(( CURRENT -= dashes ))
	_normal
	return
fi

program=(${~words[1]})
if (( CURRENT > 2 )) && [[ $words[2] != -* ]]; then
	program+=($words[2])
	shift words
	(( CURRENT-- ))
fi

# The values of an option that takes one of a few: a wrong one makes the program list them.
_cycbpf_choices() {
	local message=$($program "$1=?" -- /dev/null 2>&1)

	choices=(${(s:, :)${${message##*[Ii]t takes }% \(see *}})
	compset -P '*,'
	_wanted values expl value compadd -a choices
}

lines=(${(f)"$(ARGP_HELP_FMT=rmargin=400,long-opt-col=2 $program --help 2>/dev/null)"})
for line in $lines; do
	if [[ $line == (#b)'  '(-?|)(', '|)(--[a-z-]##)(=[^ ]##|)' '##(*) ]]; then
		local short=$match[1] long=$match[3] value=${${match[4]#=}//:/\\:}
		local text=${${match[5]%%. *}//(#m)[\[\]:]/\\$MATCH}

		case $long=$value in
		--(view|format|source|percentage|sort)=*) action="{_cycbpf_choices $long}" ;;
		--pid=*) action=_pids ;;
		--cgroup=*) action='_directories -W /sys/fs/cgroup -P /sys/fs/cgroup/' ;;
		*=(FILE|OUT)*) action=_files ;;
		*=DIR) action=_directories ;;
		*) action=' ' ;;
		esac
		specs+=("*$long${value:+=}[$text]${value:+:$value:$action}")
		[[ -z $short ]] || specs+=("*$short${value:++}[$text]${value:+:$value:$action}")
	elif [[ $line == 'Other commands'* ]]; then
		names=('')
	elif (( $#names )) && [[ $line == (#b)'  cycbpf '([a-z]##)' '##(*) ]]; then
		names+=("$match[1]:$match[2]")
	fi
done

if (( $#names && CURRENT == 2 )) && [[ $PREFIX != -* ]]; then
	shift names
	_describe command names
else
	_arguments -s $specs '*:file:_files'
fi
