#include "capture/cgroup.h"

#include <glib.h>

#include "support/unit.h"

#define ID "3f9c1d0e5b7a48c2913e6f0d8a4b2c7e15d9f3a60b8c4e27d1a5f9038c6b2e4d"
#define OTHER "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define UID "0b5e3a52-7c1d-4e0f-9a44-2f6d8c1b7e90"
#define SLICE "kubepods-burstable-pod0b5e3a52_7c1d_4e0f_9a44_2f6d8c1b7e90.slice"

static void paths_tell_the_container_and_pod(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][3] = {
		{ "0::/docker/" ID "\n", ID, NULL },
		{ "0::/system.slice/docker-" ID ".scope\n", ID, NULL },
		{ "0::/default/" ID, ID, NULL },
		{ "0::/machine.slice/libpod-" ID ".scope/container", ID, NULL },
		{ "0::/libpod_parent/libpod-" ID, ID, NULL },
		{ "0::/kubepods/burstable/pod" UID "/" ID, ID, UID },
		{ "0::/kubepods/pod" UID "/crio-" ID, ID, UID },
		{ "0::/kubepods.slice/" SLICE "/cri-containerd-" ID ".scope", ID, UID },
		{ "0::/kubepods.slice/" SLICE "/crio-" ID ".scope", ID, UID },
		{ "0::/system.slice/containerd.service/" SLICE ":cri-containerd:" ID, ID, UID },
		/* Version 1, a view from another cgroup namespace, and a node in a container. */
		{ "9:cpuset:/\n4:cpu,cpuacct:/docker/" ID "\n0::/system.slice/containerd.service\n",
		  ID, NULL },
		{ "0::/../../docker-" ID ".scope", ID, NULL },
		{ "0::/docker/" OTHER "/kubepods/pod" UID "/" ID, ID, UID },
		/* A container cannot pass for another by naming its subgroups. */
		{ "0::/docker/" ID "/docker-" OTHER ".scope", ID, NULL },
		{ "0::/kubepods/pod" UID "/" ID "/pod" UID "/" OTHER, ID, UID },
		{ "0::/crio-conmon-" ID ".scope", "crio-conmon-" ID ".scope", NULL },
		{ "0::/system.slice/nginx.service", "nginx.service", NULL },
		{ "0::/user.slice/user@1000.service/app.slice/editor.scope", "editor.scope", NULL },
		{ "0::/a" ID, NULL, NULL },
		{ "0::/\n", NULL, NULL },
		{ "", NULL, NULL },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct place place;

		cgroup_place(cases[i][0], &place);
		if (g_strcmp0(place.container, cases[i][1]) || g_strcmp0(place.pod, cases[i][2]))
			fail_msg("%s gave %s in %s", cases[i][0], place.container, place.pod);
		g_free(place.container);
		g_free(place.pod);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(paths_tell_the_container_and_pod) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
