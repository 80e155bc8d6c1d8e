/*
 * A mock core PMU with scripted branch stacks. For throw-away guests only:
 * it calls addresses given on its command line.
 * One mock event is one nanosecond, whatever event was asked for.
 */
#include <linux/hrtimer.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <linux/static_call.h>
#include <linux/version.h>
#include <asm/irq_regs.h>
#include <asm/nmi.h>

#include "mock_pmu.h"

#define MIN_PERIOD_NS 100000 /* shorter periods starve an emulated CPU */

/* Addresses of symbols the kernel does not export, read from /proc/kallsyms. */
static ulong overflow_fn, snapshot_key, snapshot_tramp;
module_param(overflow_fn, ulong, 0);
module_param(snapshot_key, ulong, 0);
module_param(snapshot_tramp, ulong, 0);

/*
 * Per-CPU addresses of the idle x86 driver's lbr_stack.nr and lbr_users. The mock mirrors its state
 * there, for BPF programs that read them.
 */
static ulong nr_at, users_at;
module_param(nr_at, ulong, 0);
module_param(users_at, ulong, 0);

static uint depth = 32;	      /* 0: a PMU with no branch recorder */
static bool snapshot = true;  /* false: no snapshot hook, as with AMD's BRS */
static bool overflows = true; /* false: counters that never interrupt, as in some VMs */
static bool once;	      /* the script is played once, and then the PMU falls silent */
static char *model = "skylake";
module_param(depth, uint, 0644);
module_param(snapshot, bool, 0644);
module_param(overflows, bool, 0644);
module_param(once, bool, 0644);
module_param(model, charp, 0644);

/* What the mock has seen. Scripts are for single-threaded targets, so nothing is locked. */
static uint played;
static uint snapshots_in_pmi; /* a correct profiler leaves this at 0 */
static ulong last_config;
module_param(played, uint, 0444);
module_param(snapshots_in_pmi, uint, 0444);
module_param(last_config, ulong, 0444);

struct script {
	size_t count;
	size_t for_trial; /* the first stack that is not empty */
	struct mock_stack stacks[];
};
static struct script __rcu *script;

struct mock_cpu {
	int users;		   /* scheduled events that want branches */
	struct perf_event *firing; /* set while an overflow is delivered */
	bool nmi_pending, throttled;
	struct perf_branch_stack stack; /* its flexible array is entries[] */
	struct perf_branch_entry entries[MOCK_DEPTH];
};
static DEFINE_PER_CPU(struct mock_cpu, mock_cpu);

static uint mock_depth(void)
{
	return min_t(uint, READ_ONCE(depth), MOCK_DEPTH);
}

/* cycbpf tries a source on itself first, which must not use up the script. */
static bool in_trial(void)
{
	return !strcmp(current->comm, "cycbpf");
}

/* Called with interrupts off, which holds the script in place. */
static const struct mock_stack *next_stack(void)
{
	const struct script *s = rcu_dereference_sched(script);

	if (!s || (once && played >= s->count && !in_trial()))
		return NULL;
	return &s->stacks[in_trial() ? s->for_trial : played % s->count];
}

/* As in the x86 drivers, slots past nr keep whatever they held before. */
static void read_recorder(struct mock_cpu *c)
{
	const struct mock_stack *next = next_stack();

	if (!c->users)
		return;
	c->stack.nr = next ? min_t(u64, next->nr, mock_depth()) : 0;
	if (!next)
		return;
	memcpy(c->entries, next->entries, c->stack.nr * sizeof(*c->entries));
	played += !in_trial();
}

/* As in the x86 drivers, the count returned is the depth, not nr. */
static int mock_snapshot(struct perf_branch_entry *out, unsigned int cnt)
{
	struct mock_cpu *c;
	unsigned long flags;

	if (!snapshot)
		return 0;
	local_irq_save(flags);
	c = this_cpu_ptr(&mock_cpu);
	if (c->firing)
		snapshots_in_pmi++;
	read_recorder(c);
	this_cpu_write(*(u64 __percpu *)nr_at, c->stack.nr);
	this_cpu_write(*(int __percpu *)users_at, c->users);
	cnt = min(cnt, mock_depth());
	memcpy(out, c->entries, cnt * sizeof(*out));
	local_irq_restore(flags);
	return cnt;
}

static void deliver(struct mock_cpu *c)
{
	typeof(&perf_event_overflow) overflow = (void *)overflow_fn;
	struct perf_event *event = c->firing;
	struct perf_sample_data data;

	perf_sample_data_init(&data, 0, event->hw.last_period);
	if (has_branch_stack(event)) {
		read_recorder(c);
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 8, 0)
		perf_sample_save_brstack(&data, event, &c->stack, NULL);
#else /* 6.1 */
		data.br_stack = &c->stack;
		data.sample_flags |= PERF_SAMPLE_BRANCH_STACK;
#endif
	}
	/* The timer's registers: those of the NMI would point into this file. */
	c->throttled = overflow(event, &data, get_irq_regs());
}

static int mock_nmi(unsigned int type, struct pt_regs *regs)
{
	struct mock_cpu *c = this_cpu_ptr(&mock_cpu);

	if (!c->nmi_pending)
		return NMI_DONE;
	c->nmi_pending = false;
	deliver(c);
	return NMI_HANDLED;
}

static void mock_read(struct perf_event *event)
{
	u64 now = local_clock();

	local64_add(now - local64_xchg(&event->hw.prev_count, now), &event->count);
}

static u64 period_ns(struct perf_event *event)
{
	return clamp_t(u64, event->hw.sample_period, MIN_PERIOD_NS, 3600 * NSEC_PER_SEC);
}

static enum hrtimer_restart mock_tick(struct hrtimer *timer)
{
	struct perf_event *event = container_of(timer, struct perf_event, hw.hrtimer);
	struct mock_cpu *c = this_cpu_ptr(&mock_cpu);
	struct pt_regs *regs = get_irq_regs();

	mock_read(event);
	c->throttled = false;
	if (overflows && next_stack() && regs &&
	    !(user_mode(regs) ? event->attr.exclude_user : event->attr.exclude_kernel)) {
		/* In NMI context, as on x86. */
		c->firing = event;
		c->nmi_pending = true;
		asm volatile("int $2" ::: "memory");
		c->firing = NULL;
	}
	if (c->throttled) /* the core calls start() again at a later tick */
		return HRTIMER_NORESTART;
	hrtimer_forward_now(timer, period_ns(event));
	return HRTIMER_RESTART;
}

static void mock_start(struct perf_event *event, int flags)
{
	s64 left = local64_xchg(&event->hw.period_left, 0);

	local64_set(&event->hw.prev_count, local_clock());
	if (is_sampling_event(event))
		hrtimer_start(&event->hw.hrtimer, left > 0 ? left : period_ns(event),
			      HRTIMER_MODE_REL_PINNED_HARD);
}

static void mock_stop(struct perf_event *event, int flags)
{
	s64 left = hrtimer_get_remaining(&event->hw.hrtimer);

	/* Not hrtimer_cancel(): the core may stop an event from its own tick. */
	if (hrtimer_try_to_cancel(&event->hw.hrtimer) == 1)
		local64_set(&event->hw.period_left, left);
	mock_read(event);
}

static int mock_add(struct perf_event *event, int flags)
{
	if (has_branch_stack(event))
		this_cpu_inc(mock_cpu.users);
	if (flags & PERF_EF_START)
		mock_start(event, flags);
	return 0;
}

static void mock_del(struct perf_event *event, int flags)
{
	mock_stop(event, flags);
	if (has_branch_stack(event))
		this_cpu_write(*(int __percpu *)users_at, this_cpu_dec_return(mock_cpu.users));
}

static int mock_event_init(struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_RAW)
		return -ENOENT;
	if (attr->precise_ip || (has_branch_stack(event) && !mock_depth()))
		return -EOPNOTSUPP;
	if (attr->freq && attr->sample_freq) {
		attr->sample_period = NSEC_PER_SEC / attr->sample_freq;
		attr->freq = 0;
		event->hw.sample_period = event->hw.last_period = attr->sample_period;
		local64_set(&event->hw.period_left, 0);
	}
	last_config = attr->config;
	hrtimer_init(&event->hw.hrtimer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	event->hw.hrtimer.function = mock_tick;
	return 0;
}

static ssize_t branches_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", mock_depth());
}

static ssize_t pmu_name_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", model);
}

static DEVICE_ATTR_RO(branches);
static DEVICE_ATTR_RO(pmu_name);
PMU_FORMAT_ATTR(event, "config:0-7");
PMU_FORMAT_ATTR(umask, "config:8-15");

static struct attribute *caps[] = { &dev_attr_branches.attr, &dev_attr_pmu_name.attr, NULL };
static struct attribute *format[] = { &format_attr_event.attr, &format_attr_umask.attr, NULL };
static const struct attribute_group caps_group = { .name = "caps", .attrs = caps };
static const struct attribute_group format_group = { .name = "format", .attrs = format };
static const struct attribute_group *groups[] = { &caps_group, &format_group, NULL };

static struct pmu mock = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_hw_context,
#ifdef PERF_PMU_CAP_HETEROGENEOUS_CPUS /* 6.1 would otherwise allow only one loading */
	.capabilities = PERF_PMU_CAP_HETEROGENEOUS_CPUS,
#endif
	.attr_groups = groups,
	.event_init = mock_event_init,
	.add = mock_add,
	.del = mock_del,
	.start = mock_start,
	.stop = mock_stop,
	.read = mock_read,
};

static ssize_t script_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	size_t count = len / sizeof(struct mock_stack);
	struct script *s;

	if (!count || count > MOCK_MAX_STACKS || len % sizeof(struct mock_stack))
		return -EINVAL;
	s = kvmalloc(struct_size(s, stacks, count), GFP_KERNEL);
	if (!s)
		return -ENOMEM;
	s->count = count;
	if (copy_from_user(s->stacks, buf, len)) {
		kvfree(s);
		return -EFAULT;
	}
	for (s->for_trial = 0; s->for_trial + 1 < count && !s->stacks[s->for_trial].nr;)
		s->for_trial++;
	s = unrcu_pointer(xchg(&script, RCU_INITIALIZER(s)));
	played = 0;
	synchronize_rcu();
	kvfree(s);
	return len;
}

static const struct file_operations script_ops = { .owner = THIS_MODULE, .write = script_write };
static struct miscdevice script_dev = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "mock_pmu",
	.fops = &script_ops,
};

static int __init mock_init(void)
{
	int err;

	if (!overflow_fn || !snapshot_key || !snapshot_tramp || !nr_at || !users_at)
		return -EINVAL;
	err = misc_register(&script_dev);
	if (err)
		return err;
	err = register_nmi_handler(NMI_LOCAL, mock_nmi, 0, "mock_pmu");
	if (err)
		goto drop_dev;
	err = perf_pmu_register(&mock, "cpu", PERF_TYPE_RAW);
	if (err)
		goto drop_nmi;
	__static_call_update((void *)snapshot_key, (void *)snapshot_tramp, mock_snapshot);
	return 0;

drop_nmi:
	unregister_nmi_handler(NMI_LOCAL, "mock_pmu");
drop_dev:
	misc_deregister(&script_dev);
	return err;
}
module_init(mock_init);

static void __exit mock_exit(void)
{
	__static_call_update((void *)snapshot_key, (void *)snapshot_tramp, __static_call_return0);
	perf_pmu_unregister(&mock);
	unregister_nmi_handler(NMI_LOCAL, "mock_pmu");
	misc_deregister(&script_dev);
	kvfree(rcu_access_pointer(script));
}
module_exit(mock_exit);

MODULE_DESCRIPTION("Mock core PMU with scripted branch stacks, for tests");
MODULE_LICENSE("GPL");
