package preflight_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/preflight"
)

func TestWhatIsMissing(t *testing.T) {
	expect(t, map[string]situation{
		"a missing Secret":             {files: of(needsLogin), want: "Blocks ReferenceNotFound"},
		"blocks only runs":             {files: of(cronJob), want: "Warning ReferenceNotFound"},
		"is in the cluster":            {files: of(needsLogin), cluster: of(login)},
		"is in the files":              {files: of(needsLogin, login)},
		"will be created":              {files: of(needsLogin, certificate)},
		"cannot be known offline":      {files: of(needsLogin), offline: true},
		"a controller may create it":   {files: of(needsLogin, controller, mayCreate), omitted: "creates Secret login"},
		"but not for itself":           {files: of(needsLogin, mayCreate), want: "Blocks ReferenceNotFound"},
		"nor without the right":        {files: of(needsLogin, controller), want: "Blocks ReferenceNotFound"},
		"a StatefulSet's claim":        {files: of(backup("data-db-0"), database), cluster: of(class)},
		"another claim":                {files: of(backup("data-bd-0"), database), cluster: of(class), want: "Blocks ReferenceNotFound"},
		"a custom resource's template": {files: of(rollout, widgetCRD), want: "Blocks ReferenceNotFound"},
		"one that may be added to":     {files: of(fleet, widgetCRD), want: "Warning ReferenceNotFound"},
		"one that has what it needs":   {files: of(fleet, widgetCRD, login)},
		"a manifest for elsewhere":     {files: of(wrapper, widgetCRD)},
		"a missing class":              {files: of(claim), want: "Blocks FailedBinding"},
		"a class in the files":         {files: of(claim, class)},
		"a claim that exists":          {files: of(claim), cluster: of(claim)},
		"an unknown kind":              {files: of(widget), want: "Blocks KindNotFound"},
		"a version its CRD lacks":      {files: of(widget, widgetCRD), offline: true, want: "Blocks KindNotFound"},
		"a version the cluster lacks":  {files: of(strings.Replace(cronJob, "v1", "v0", 1), login), want: "Blocks KindNotFound | use batch/v1"},
		"a missing namespace":          {files: of(web), dryRun: &preflight.DryRun{NoNamespace: true}, want: "Blocks NamespaceNotFound"},
		"a namespace in the files":     {files: of(web, namespace), dryRun: &preflight.DryRun{NoNamespace: true}},
	})
}

func TestOnlyWhatIsRelatedExcusesASelectorOrAnAddress(t *testing.T) {
	const (
		store   = `{apiVersion: x.test/v1, kind: Widget, metadata: {name: store}}`
		service = `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {%s}}}`
		client  = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [
			{name: app, env: [{name: URL, value: "http://%s"}]}]}}}}`
	)
	selecting := func(labels string, others ...string) []string {
		return append(of(fmt.Sprintf(service, labels)), others...)
	}
	expect(t, map[string]situation{
		"an unrelated resource":          {files: selecting("app: shop", store), want: "Warning NoPodsSelected"},
		"its name":                       {files: selecting("app: store-proxy", store), omitted: "selector of Service web"},
		"its kind":                       {files: selecting("app: widget", store), omitted: "selector of Service web"},
		"a typo in the name of a leader": {files: selecting("app: controller, tier: redis-masterr", controller), want: "Warning NoPodsSelected"},
		"a label from a program":         {files: selecting("app: controller, elected: me", controller, mayPatchPods)},
		"that has no right to":           {files: selecting("app: controller, elected: me", controller), want: "Warning NoPodsSelected"},
		"a label from a StatefulSet":     {files: selecting("app: controller, apps.kubernetes.io/pod-index: '0'", controller)},
		"an unrelated address":           {files: of(fmt.Sprintf(client, "basket"), store), want: "Warning AddressNotFound"},
		"an address with its name":       {files: of(fmt.Sprintf(client, "store-rw"), store)},
	})
}

func TestWhetherPodsFitANode(t *testing.T) {
	const tainted = `{apiVersion: v1, kind: Node, metadata: {name: f}, spec: {taints: [{key: compute, effect: NoSchedule}]},
		status: {allocatable: {cpu: "8"}}}`
	expect(t, map[string]situation{
		"no node is large enough": {files: of(web), admitted: true, cluster: of(smallNode), want: "Blocks Unschedulable"},
		"one is":                  {files: of(web), admitted: true, cluster: of(smallNode, largeNode)},
		"one may be added":        {files: of(web), admitted: true, cluster: of(smallNode, autoscaler), want: "Warning Unschedulable"},
		"that cannot be read":     {files: of(web), admitted: true, cluster: of(smallNode), forbidden: "ConfigMap", want: "Warning Unschedulable"},
		"admission may change it": {files: of(web), cluster: of(smallNode), want: "Warning Unschedulable"},
		"a taint":                 {files: of(web), admitted: true, cluster: of(tainted), want: "Blocks Unschedulable"},
		"that it may tolerate":    {files: of(web), cluster: of(tainted), omitted: "taints"},
	})
}

func TestWhichRefusalsStand(t *testing.T) {
	const (
		enforcing  = `{apiVersion: v1, kind: Namespace, metadata: {name: ns, labels: {pod-security.kubernetes.io/enforce: %s}}}`
		overLimits = "maximum cpu usage per Container is 2, but limit is 4"
	)
	pods := func(message string) *preflight.DryRun { return &preflight.DryRun{PodErr: refused(message)} }
	defaulted := limitRange(`max: {cpu: "2"}, default: {cpu: "2"}, defaultRequest: {cpu: "2"}`)
	expect(t, map[string]situation{
		"the server refuses it":     {files: of(web), dryRun: &preflight.DryRun{Err: refused("no")}, want: "Blocks Refused"},
		"the server does not reply": {files: of(web), dryRun: &preflight.DryRun{Err: errors.New("EOF")}, want: "Unchecked NoDryRun"},
		"the user may not write":    {files: of(web), dryRun: &preflight.DryRun{Err: refused(`User "ci" cannot`)}, omitted: "may not write"},
		"the files mend a refusal":  {files: of(web, login), dryRun: &preflight.DryRun{Err: refused(`secret "login" not found`)}},
		"a quota refuses its Pods":  {files: of(web), dryRun: pods(overQuota), want: "Blocks Refused"},
		"its old Pods make way":     {files: of(web), dryRun: &preflight.DryRun{PodErr: refused(overQuota), Exists: true, Changed: true}},
		"its old Pods do not": {
			files: of(web), dryRun: &preflight.DryRun{PodErr: refused(overQuota), Exists: true, Changed: true, Surges: true},
			want: "Blocks Refused"},
		"the Namespace is unchanged": {
			files: of(web, fmt.Sprintf(enforcing, "baseline")), cluster: of(fmt.Sprintf(enforcing, "baseline")),
			dryRun: pods("violates PodSecurity"), want: "Blocks Refused"},
		"its level changes": {
			files: of(web, fmt.Sprintf(enforcing, "privileged")), cluster: of(fmt.Sprintf(enforcing, "baseline")),
			dryRun: pods("violates PodSecurity"), omitted: "the files change what refuses them"},
		"the LimitRange is unchanged": {
			files: of(web, limitRange(`max: {cpu: 2000m}`)), cluster: of(defaulted), dryRun: pods(overLimits), want: "Blocks Refused | API server"},
		"it is raised": {files: of(web, limitRange(`max: {cpu: "4"}`)), cluster: of(defaulted), dryRun: pods(overLimits)},
		"but not by much": {
			files: of(web, limitRange(`max: {cpu: "3"}`)), cluster: of(defaulted), dryRun: pods(overLimits), want: "Blocks Refused | maximum is 3"},
	})
}

func TestLimitRangesAndQuotasThatNoDryRunShows(t *testing.T) {
	three := strings.Replace(web, "replicas: 1", "replicas: 3", 1)
	requesting := strings.Replace(web, "limits", "requests", 1)
	pod := func(owner string) string {
		return `{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {pod-template-hash: x}, ownerReferences: [{name: ` + owner +
			`-x, controller: true}]}, spec: {containers: [{name: a, resources: {requests: {cpu: "4"}}}]}}`
	}
	expect(t, map[string]situation{
		"under a minimum":       {files: of(web, limitRange(`min: {cpu: "5"}`)), offline: true, want: "Blocks Refused | minimum is 5"},
		"over a default limit":  {files: of(requesting, limitRange(`default: {cpu: "1"}`)), offline: true, want: "Blocks Refused | would be 1"},
		"within the limits":     {files: of(web, limitRange(`min: {cpu: "1"}, max: {cpu: "4"}, maxLimitRequestRatio: {cpu: "1"}`)), offline: true},
		"a live one, unwritten": {files: of(web), cluster: of(limitRange(`max: {cpu: "2"}`)), want: "Blocks Refused | maximum is 2"},

		"one Pod":                              {files: of(web, quota(`requests.cpu: "3"`, "")), offline: true, want: "Blocks Refused | requests.cpu 4"},
		"three replicas":                       {files: of(three, quota(`limits.cpu: "10"`, "")), offline: true, want: "Blocks Refused | 3 Pods need limits.cpu 12"},
		"two workloads":                        {files: of(controller, web, quota(`pods: "1"`, "")), offline: true, want: "Blocks Refused | 1 is taken"},
		"a request is lacking":                 {files: of(web, quota(`memory: 1Gi`, "")), offline: true, want: "Blocks Refused | must specify memory"},
		"a default supplies it":                {files: of(web, quota(`memory: 1Gi`, ""), limitRange(`default: {memory: 1Gi}`)), offline: true},
		"a workload that is listed twice":      {files: of(web, web, quota(`pods: "1"`, "")), offline: true},
		"a device counts only by its requests": {files: of(strings.Replace(web, "cpu", "x.test/gpu", 1), quota(`limits.x.test/gpu: "1"`, "")), offline: true},
		"a workload that runs on": {
			files: of(web, quota(`memory: 1Gi`, "")), dryRun: &preflight.DryRun{Exists: true}, want: "Warning Refused | must specify"},
		"a count of objects": {files: of(web, quota(`count/deployments.apps: "0"`, "")), offline: true, want: "Blocks Refused"},
		"the claims of a StatefulSet": {
			files: of(strings.Replace(database, "name: db", "name: web", 1), quota(`requests.storage: 12Gi`, "")), offline: true,
			want: "Blocks Refused | 2 claims like data-web-0"},

		"a live quota":    {files: of(three), admitted: true, cluster: of(quota(`cpu: "10"`, "")), want: "Blocks Refused | allows 10"},
		"that others use": {files: of(three), admitted: true, cluster: of(quota(`cpu: "12"`, `cpu: "4"`), pod("other")), want: "Blocks"},
		"that a Job's Pod uses": {
			files: of(three), admitted: true,
			cluster: of(quota(`cpu: "12"`, `cpu: "4"`), strings.Replace(pod("other"), "spec: {", "spec: {restartPolicy: Never, ", 1))},
		"that its own Pod uses": {files: of(three), admitted: true, cluster: of(quota(`cpu: "12"`, `cpu: "4"`), pod("web"))},
		"that has been lowered": {files: of(web), admitted: true, cluster: of(quota(`cpu: "1"`, `cpu: "4"`), pod("web"))},
		"that the files raise":  {files: of(three, quota(`cpu: "12"`, "")), admitted: true, cluster: of(quota(`cpu: "10"`, ""))},
	})
}

func TestWhatHelmHasAppliedByThen(t *testing.T) {
	hook := func(manifest, annotations string) string {
		return strings.Replace(manifest, "metadata: {", "metadata: {annotations: {helm.sh/hook: "+annotations+"}, ", 1)
	}
	job := strings.Replace(needsLogin, "apps/v1, kind: Deployment", "batch/v1, kind: Job", 1)
	early, deleted := hook(job, "pre-install"), ", helm.sh/hook-delete-policy: hook-succeeded"
	naming := func(settings string) string {
		return strings.Replace(early, "envFrom: [secretRef: {name: login}]", settings, 1)
	}
	const db = `{apiVersion: v1, kind: Service, metadata: {name: db}}`
	install := func() *preflight.Release { return &preflight.Release{IsInstall: true, RunsHooks: true} }
	upgrade := func() *preflight.Release {
		previous := map[identity.GKNN][]byte{identity.Of(v1alpha1.ObjectRef{Kind: "Secret", Name: "login"}): nil}
		return &preflight.Release{RunsHooks: true, Waits: true, Previous: previous}
	}
	expect(t, map[string]situation{
		"a hook needs the chart's Secret": {files: of(early, login), release: install(), want: "Blocks ReferenceNotFound | only after this hook"},
		"which exists already":            {files: of(early, login), cluster: of(login), release: install()},
		"or that of its Certificate":      {files: of(early, certificate), release: install(), want: "Blocks ReferenceNotFound | is made by"},
		"a hook that runs later":          {files: of(hook(job, "post-install"), login), release: install()},
		"one that does not run":           {files: of(early, login), release: upgrade()},
		"the Secret is a hook too":        {files: of(early, hook(login, "pre-install"+deleted)), release: install()},
		"with a greater weight": {
			files: of(early, hook(login, "pre-install, helm.sh/hook-weight: '1'")), release: install(), want: "Blocks ReferenceNotFound | weight"},
		"a hook connects to the chart's Service": {
			files: of(naming("env: [{name: DB_HOST, value: db}]"), db), release: install(), want: "Warning AddressNotFound | after this hook"},
		"or only makes its certificate": {files: of(naming(`args: ["--host=db,db.ns,db.ns.svc"]`), db), release: install()},
		"an install that may be an upgrade": {
			files: of(early, login), release: &preflight.Release{IsInstall: true, MayBeUpgrade: true, RunsHooks: true}, want: "Warning"},
		"the chart's quota comes after it": {files: of(early, quota(`cpu: "1"`, "")), cluster: of(login), release: install()},
		"and so does its LimitRange": {
			files: of(early, limitRange(`max: {cpu: "4"}`)), cluster: of(login, limitRange(`max: {cpu: "1"}`)), release: install(),
			dryRun: &preflight.DryRun{PodErr: refused("maximum cpu usage per Container is 1")}, want: "Blocks Refused"},
		"and its CRD": {files: of(hook(strings.Replace(widget, "v2", "v1", 1), "pre-install"), widgetCRD), release: install(), want: "Blocks KindNotFound"},
		"a late hook must fit beside the workloads": {
			files: of(controller, hook(job, "post-install"), login, quota(`pods: "1"`, "")), release: install(), want: "Blocks | 1 is taken"},
		"a hook for tests too": {files: of(needsLogin, hook(login, "'pre-install,test'")), release: install()},
		"an object twice":      {files: of(web, web), release: install(), want: "Blocks HelmRefuses"},
		"the release's own namespace is a template": {
			files: of(web, namespace), release: install(), dryRun: &preflight.DryRun{NoNamespace: true}, want: "Blocks | --create-namespace"},
		"a workload needs a hook":      {files: of(needsLogin, hook(login, "pre-install")), release: install()},
		"that has been deleted":        {files: of(needsLogin, hook(login, "pre-install"+deleted)), release: install(), want: "Blocks | deleted"},
		"that comes when Helm is done": {files: of(needsLogin, hook(login, "post-install")), release: install()},
		"that Helm's wait holds up":    {files: of(needsLogin, hook(login, "post-upgrade")), release: upgrade(), want: "Blocks"},
		"the upgrade removes it":       {files: of(needsLogin), cluster: of(login), release: upgrade(), want: "Blocks | this upgrade removes"},
		"only after an early hook":     {files: of(hook(job, "pre-upgrade")), cluster: of(login), release: upgrade()},
		"unless the chart has it":      {files: of(needsLogin, login), cluster: of(login), release: upgrade()},
	})
}
