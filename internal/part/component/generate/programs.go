package main

import "slices"

// The files whose flags each program takes, below k8s.io. They follow from the calls of AddFlags in its options.
// A type after a file limits it to that type's methods.
// A test in e2e/rules/components holds the result against the programs themselves.
var (
	everyProgramsFiles = []string{
		"component-base/logs/api/v1/options.go",
	}
	controlPlaneFiles = slices.Concat(everyProgramsFiles, []string{
		"apiserver/pkg/server/options/serving.go",
		"component-base/compatibility/registry.go",
		"component-base/metrics/options.go",
	})
	controllerFiles = slices.Concat(controlPlaneFiles, []string{
		"apiserver/pkg/server/options/authentication.go",
		"apiserver/pkg/server/options/authorization.go",
		"component-base/config/options/leaderelectionconfig.go",
	})

	kubeletFiles = slices.Concat(everyProgramsFiles, []string{
		"kubernetes/cmd/kubelet/app/options/*.go",
		"kubernetes/pkg/kubelet/config/*.go",
	})
	schedulerFiles = slices.Concat(controllerFiles, []string{"kubernetes/cmd/kube-scheduler/app/options/*.go"})

	controllerManagerFiles = slices.Concat(controllerFiles, []string{
		"kubernetes/cmd/kube-controller-manager/app/options/*.go",
		"controller-manager/options/*.go",
		"controller-manager/pkg/leadermigration/options/*.go",
		"cloud-provider/options/cloudprovider.go",
		"cloud-provider/options/kubecloudshared.go",
		"cloud-provider/options/servicecontroller.go",
	})
	apiServerFiles = slices.Concat(controlPlaneFiles, []string{
		"kubernetes/cmd/kube-apiserver/app/options/*.go",
		"kubernetes/pkg/controlplane/apiserver/options/*.go",
		"kubernetes/pkg/kubeapiserver/options/*.go",
		"kubernetes/plugin/pkg/admission/defaulttolerationseconds/*.go",
		"apiserver/pkg/server/options/admission.go",
		"apiserver/pkg/server/options/api_enablement.go",
		"apiserver/pkg/server/options/audit.go",
		"apiserver/pkg/server/options/authentication.go ClientCertAuthenticationOptions",
		"apiserver/pkg/server/options/authentication.go RequestHeaderAuthenticationOptions",
		"apiserver/pkg/server/options/egress_selector.go",
		"apiserver/pkg/server/options/etcd.go",
		"apiserver/pkg/server/options/feature.go",
		"apiserver/pkg/server/options/server_run_options.go",
		"apiserver/pkg/server/options/tracing.go",
	})
)

// droppedAfter has the last minor that takes the flags of a file which stays for another program.
var droppedAfter = map[string]int{"cloud-provider/options/servicecontroller.go": 36}
