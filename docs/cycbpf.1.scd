cycbpf(1)

# NAME

cycbpf - find the hot blocks and loops of a running program

# SYNOPSIS

*cycbpf* [_options_] *-p* _pid_ | *-a* | *--cgroup* _path_ | *--container* _id_++
*cycbpf* [_options_] *--* _command_...++
*cycbpf report* [_options_] _file_...++
*cycbpf annotate* [_options_] _symbol_ _file_...++
*cycbpf diff* [_options_] _old_ _new_++
*cycbpf export* [_options_] *--format* _format_ *-o* _out_ _file_...++
*cycbpf top* [_options_] _target_ | _file_...++
*cycbpf agent* [_options_] *--dir* _dir_ [_target_]++
*cycbpf doctor* [*--self-test*]

# DESCRIPTION

cycbpf shows which blocks of a program take the time, how many cycles one pass
through each takes, and how often each loop goes round. With no command name,
it samples a target and then prints a report. Sampling ends after *-d*, on
Ctrl-C, or when the target exits.

A _block_ is a straight run of instructions, from where one taken branch lands
to the next taken branch. A loop's _trips_ are how often it goes round each time
it is entered. A figure is measured (12.0), estimated (~12), a lower bound
(>=31) or unknown (-).

Sampling needs Linux 5.17 or later with BTF, and either root or CAP_BPF and
CAP_PERFMON. Reading a recording needs neither.

A _file_ is a saved profile (.cyc), a directory of them, a perf.data with branch
stacks, or the text of *perf script -F brstack*; - is standard input. Several
are merged. A _time_ is 500ms, 10s, 2m, 1h, 7d or bare seconds. A _list_ is
names with commas between, where file://PATH adds the lines of a file.

# TARGET OPTIONS

For sampling, *top* and *agent*. Give one of these, or *--* and a command to
launch.

*-p*, *--pid* _pid_[,_pid_]
	Running processes, with all their threads.

*-a*, *--all*
	Every process.

*--cgroup* _path_
	A cgroup and those below it.

*--container* _id_
	A container, by the start of its ID.

# SAMPLING OPTIONS

For sampling, *top* and *agent*.

*-d*, *--duration* _time_
	Stop after this long.

*--max-overhead* _percent_
	The most of its CPU time that the target may lose: 1% by default. The rate
	of sampling follows from it, unless *-F* or *-c* sets the rate.

*-F*, *--frequency* _hz_
	Samples for each second of CPU time.

*-e*, *--event* _event_
	Sample on this event, spelt as for perf.

*-c*, *--count* _period_
	Take a sample every _period_ events.

*--source* _source_
	Where branches come from. *auto*, the default, takes the first of these that
	works. *snapshot* reads the CPU's branch recorder on a timer. *records* reads
	it with each sample of the PMU. *lookahead* needs no recorder: it interprets
	the instructions that are about to run, on x86-64. *clock* gives only the time
	in each function.

*--kernel*
	Sample kernel code too.

*-g*, *--callers*
	Record call stacks, by frame pointers.

*--brstack* _file_
	Also write each sample as perf script text; - puts that on standard output,
	in place of the report. Not for *top* and *agent*.

# REPORT OPTIONS

For sampling, *report* and, but for *-o*, *diff*.

*--view* _list_
	Any of *blocks*, *loops*, *cyc-hist*, *functions*, *branches* and *history*,
	or *all*. The default is blocks,loops.

*--format* _format_
	*text* (the default), *json*, *csv* or *html*. HTML is one page that needs
	nothing else.

*--top* _n_
	Show this many rows of each table. By default text shows a screenful, and the
	other formats show all.

*--sort* _key_
	Order rows by a field of the JSON, such as avg_cycles or trips.

*--percent-limit* _percent_
	Leave out rows with a smaller share.

*-o*, *--output* _file_
	Also save the profile, for any view later on.

# FILTER OPTIONS

For every command but *agent* and *doctor*.

*--comms* _list_
	Only these processes.

*--containers* _list_
	Only these containers, pods or units.

*--dsos* _list_
	Only these binaries, by name or path.

*-S*, *--symbols* _list_
	Only these functions.

*--percentage* *absolute*|*relative*
	Shares of everything, or of what the filters pass. The default is perf's
	hist.percentage, or else absolute.

*--binary* _file_
	A binary to take symbols from, matched by build ID or else by name. May be
	repeated.

*--symfs* _dir_
	Look for binaries under this root directory.

# COMMON OPTIONS

*-v*, *--verbose*
	Say more on standard error, the BPF verifier's log included.

*-h*, *--help*
	Show a command's options, with examples.

*-V*, *--version*
	Show the version.

# COMMANDS

## cycbpf report

Reports on recordings.

*--since* _time_
	Only profiles that ended within this time.

## cycbpf annotate

Shows the source and instructions of a function, with their time, cycles and
loops. _symbol_ is its name, or any address in it. *--format* takes *text*,
*json* or *csv*. It takes *--since* too.

*--full*
	Also list long stretches that were never seen to run.

## cycbpf diff

Shows the blocks, loops and functions that changed between two recordings.
Across builds, they are paired by function and source line.

## cycbpf export

Merges recordings, and writes them for another tool. It takes *--since* too.

*--format* _format_
	*bolt* (for llvm-bolt --pa), *autofdo* (for create_gcov), *llvm* (for
	llvm-profgen) or *pprof*.

*-o*, *--output* _out_
	Where to write; - is standard output.

*--dso* _name_
	The binary to export, by name, path or build ID. The default is the profiled
	program or, for pprof, all.

## cycbpf top

Shows blocks, loops, functions and branches on a full screen, live or from a
recording. Tab changes the view, *s* sorts, */* filters, *p* pauses, Enter opens
a row's source and instructions, *?* lists all keys, and *q* goes back or quits.

## cycbpf agent

Samples all the time, and keeps a profile of each interval. With no target, it
samples the whole host.

*--dir* _dir_
	Write one .cyc file here for each interval.

*--every* _time_
	The length of an interval: 60s by default.

*--max-age* _time_
	Delete older files: 7d by default.

*--max-size* _size_
	Delete the oldest files beyond this total: 1G by default.

*--name* _name_
	What ends the name of each file: the host's name by default.

*--no-callers*
	Do not record call stacks.

*--save-code*
	Put the code of the sampled functions in the files.

*--listen* [_address_:]_port_
	Serve /metrics, /healthz and /debug/pprof/profile. A bare port is on loopback.

*--token-file* _file_
	Require the bearer token in this file. Needed beyond loopback.

## cycbpf doctor

Shows the kernel, BTF, privileges, PMU and branch recorder, tries each source,
and says which one would be used and what would unlock a better one. It fails if
none works.

*--self-test*
	Also profile three built-in loops with known trips through every source that
	works, and fail if a result is wrong.

# ENVIRONMENT

*NO_COLOR*
	If set, no colour is used.

*COLUMNS*, *LINES*
	The size to fit a text report to, in place of the terminal's.

*DEBUGINFOD_URLS*
	Servers to ask for missing binaries and debug files. Without it, cycbpf asks
	none.

*PERF_BUILDID_DIR*
	perf's cache of binaries, in place of ~/.debug.

*PERF_CONFIG*
	The only perf configuration file to read hist.percentage from.

# EXIT STATUS

0 on success; 1 on a failure, which includes a run that got no samples; 2 on
wrong usage.

# EXAMPLES

Profile a running process for ten seconds, and keep the profile:

```
sudo cycbpf -p 4242 -d 10s -o app.cyc
```

See the lines of one function, or everything in a browser:

```
sudo cycbpf annotate selection_sort app.cyc
sudo cycbpf report app.cyc --format html > app.html
```

# SEE ALSO

*perf*(1), *perf_event_open*(2), and the manual that is installed in
share/doc/cycbpf.
