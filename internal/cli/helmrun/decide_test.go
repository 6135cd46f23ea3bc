package helmrun

import (
	"testing"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
)

var (
	web     = v1alpha1.ObjectRef{Group: "apps", Kind: "Deployment", Name: "web"}
	migrate = v1alpha1.ObjectRef{Group: "batch", Kind: "Job", Name: "migrate"}
	widget  = v1alpha1.ObjectRef{Group: "example.com", Kind: "Widget", Name: "a"}

	ours = standing{own: &inventory.Record{}}
)

func failed(ref v1alpha1.ObjectRef) []fault { return []fault{{ref: ref, failed: true}} }

func awaited(state hookState) []hook {
	return []hook{{HookRun: inventory.HookRun{Ref: migrate}, state: state, awaited: true}}
}

func TestHelmIsCancelledOnlyIfItCannotEndWell(t *testing.T) {
	webFailed := situation{standing: ours, faults: failed(web)}
	jobRuns := situation{standing: ours, faults: append(failed(web), fault{ref: migrate, working: true})}
	for name, test := range map[string]struct {
		help, args string
		situation  situation
		want       bool
	}{
		"it waits for what has failed":        {helm4, "upgrade --wait", webFailed, true},
		"it does not wait":                    {helm4, "upgrade --wait=hookOnly", webFailed, false},
		"its success would be undone":         {helm4, "upgrade --atomic", situation{standing: ours, faults: failed(migrate)}, true},
		"the member may heal":                 {helm4, "upgrade --atomic", situation{standing: ours, faults: []fault{{ref: web, down: true}}}, false},
		"it does not wait for a Job":          {helm3, "upgrade --wait", situation{standing: ours, faults: failed(migrate)}, false},
		"unless it is told to":                {helm3, "upgrade --wait --wait-for-jobs", situation{standing: ours, faults: failed(migrate)}, true},
		"Helm 3 ignores a custom resource":    {helm3, "upgrade --wait", situation{standing: ours, faults: failed(widget)}, false},
		"and Helm 4 waits for one":            {helm4, "upgrade --wait", situation{standing: ours, faults: failed(widget)}, true},
		"it always waits for a hook":          {helm3, "upgrade", situation{standing: ours, faults: failed(migrate), hooks: awaited(hookStuck)}, true},
		"but not for a Deployment as hook":    {helm3, "upgrade --wait", situation{standing: ours, faults: failed(migrate), hooks: awaited(hookSucceeded)}, false},
		"a migration is under way":            {helm4, "upgrade --atomic", situation{standing: ours, faults: failed(web), hooks: awaited(hookWorking)}, false},
		"the undo would delete a running Job": {helm4, "upgrade --atomic", jobRuns, false},
		"and so would the clean-up":           {helm4, "upgrade --wait --cleanup-on-fail", jobRuns, false},
		"the Job would be left to run":        {helm4, "upgrade --wait", jobRuns, true},
		"the failure is another revision's":   {helm4, "upgrade --atomic", situation{faults: failed(web)}, false},
		"ours has been overtaken":             {helm4, "upgrade --atomic", situation{standing: standing{own: ours.own, overtaken: true}, faults: failed(web)}, false},
		"a rollback would stay pending":       {helm4, "rollback --wait", webFailed, false},
		"the revision has no label":           {helm39, "upgrade --atomic", webFailed, false},
	} {
		if got := test.situation.callsForCancel(mustParse(t, test.help, test.args)); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestOnlyWhatOurRevisionHasBrokenIsUndone(t *testing.T) {
	const interrupted = 130
	helmFailed, webDown := situation{standing: ours, helmFailed: true}, situation{standing: ours, faults: []fault{{ref: web, down: true}}}
	for name, test := range map[string]struct {
		help, args string
		situation  situation
		code       exit.Code
		want       bool
	}{
		"Helm has failed":                   {helm3, "upgrade --atomic", helmFailed, exit.Failed, true},
		"nobody has asked":                  {helm3, "upgrade --wait", helmFailed, exit.Failed, false},
		"an old Helm does it itself":        {helm39, "upgrade --atomic", helmFailed, exit.Failed, false},
		"a member fails after Helm":         {helm3, "upgrade --atomic", situation{standing: ours, faults: failed(web)}, exit.Failed, true},
		"a warning or an older fault":       {helm3, "upgrade --atomic", situation{standing: ours}, exit.Failed, false},
		"a member is only slow":             {helm3, "upgrade --atomic", situation{standing: ours, faults: []fault{{ref: web}}}, exit.TimedOut, false},
		"a changed workload serves nothing": {helm3, "upgrade --atomic", webDown, exit.TimedOut, true},
		"only our own wait is interrupted":  {helm3, "upgrade --atomic", webDown, interrupted, false},
		"it cannot be told":                 {helm3, "upgrade --atomic", webDown, exit.Unknown, false},
		"ours has been overtaken":           {helm3, "upgrade --atomic", situation{standing: standing{own: ours.own, overtaken: true}, helmFailed: true}, exit.Failed, false},
		"Helm has recorded nothing":         {helm3, "upgrade --atomic", situation{}, exit.Failed, false},
	} {
		if got := test.situation.callsForUndo(mustParse(t, test.help, test.args), test.code); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestFateOfAHookAfterAFailure(t *testing.T) {
	policies := []inventory.HookRun{
		{Replaced: true},
		{DeletedOnSuccess: true},
		{DeletedOnSuccess: true, DeletedOnFailure: true},
		{DeletedOnFailure: true, Replaced: true},
	}
	// A letter for each policy: - is left, d is deleted, w is waited for, and W is waited for and deleted if it does not end.
	for _, test := range []struct {
		state                 hookState
		staying, beforeAnUndo string
	}{
		{hookSucceeded, "-dd-", "-dd-"},
		{hookFailed, "--dd", "--dd"},
		{hookStuck, "-ddd", "dddd"},
		{hookWorking, "-wW-", "WWWW"},
		{hookGone, "----", "----"},
	} {
		for undoing, want := range map[bool]string{false: test.staying, true: test.beforeAnUndo} {
			got := ""
			for _, policy := range policies {
				h := hook{HookRun: policy, state: test.state}
				got += map[[2]bool]string{{false, false}: "-", {false, true}: "d", {true, false}: "w", {true, true}: "W"}[[2]bool{h.mustEnd(undoing), h.mustGo(undoing)}]
			}
			if got != want {
				t.Errorf("state %d, undoing %t: got %s, want %s", test.state, undoing, got, want)
			}
		}
	}
}

func TestHookThatIsLeftRunningKeepsWhatItNeeds(t *testing.T) {
	account := v1alpha1.ObjectRef{Kind: "ServiceAccount", Name: "migrate"}
	s := situation{hooks: []hook{
		{HookRun: inventory.HookRun{Ref: account, Replaced: true, DeletedOnSuccess: true}, state: hookSucceeded},
		{HookRun: inventory.HookRun{Ref: migrate, Replaced: true, DeletedOnSuccess: true}, state: hookWorking},
	}}
	if staying, beforeAnUndo := s.hooksToDelete(false), s.hooksToDelete(true); len(staying) != 0 || len(beforeAnUndo) != 2 {
		t.Errorf("deleted %v, and before an undo %v", staying, beforeAnUndo)
	}
}
